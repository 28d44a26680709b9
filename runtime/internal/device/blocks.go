package device

// Blocks is a free list of page-aligned host memory outside Go's heap, for private
// copies of buffers. It is safe for concurrent use.
type Blocks struct{ idle freeList[int64, []byte] }

const pageBytes = 4096

// NewBlocks returns a list that keeps at most limit idle bytes.
func NewBlocks(limit int64) *Blocks {
	return &Blocks{freeList[int64, []byte]{limit: limit, free: FreePages}}
}

// Get returns size bytes, of any contents.
func (b *Blocks) Get(size int64) ([]byte, error) {
	class := sizeClass(max(size, pageBytes))
	if block, ok := b.idle.get(class); ok {
		return block[:size], nil
	}
	block, err := AllocatePages(class)
	if err != nil {
		return nil, err
	}
	return block[:size], nil
}

// Put gives back what Get returned.
func (b *Blocks) Put(block []byte) {
	class := int64(cap(block))
	b.idle.put(class, block[:class], class)
}

// Close frees the idle blocks.
func (b *Blocks) Close() { b.idle.shrink(0) }
