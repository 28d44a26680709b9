package opencl

// Rows are Count runs of Width bytes in a buffer, Pitch apart from Offset on.
type Rows struct{ Offset, Width, Count, Pitch int64 }

// CopyRows enqueues a copy between rows of a buffer of size bytes and rows that
// lie hostPitch apart in host.
func (c *Caller) CopyRows(q Queue, dir Direction, mem Mem, size int64, rows Rows, host []byte, hostPitch int64) error {
	name, function := "clEnqueueWriteBufferRect", api.writeRect
	if dir == ToHost {
		name, function = "clEnqueueReadBufferRect", api.readRect
	}
	return rows.rectangles(size, func(r Rows, row, column int64) error {
		host := host[row*hostPitch+column:]
		if r.Count == 1 {
			return c.Copy(q, dir, mem, r.Offset, host[:r.Width])
		}
		return c.call(name, function, uintptr(q), uintptr(mem), 0,
			c.triple(0, [3]int64{r.Offset % r.Pitch, r.Offset / r.Pitch}), c.triple(1, [3]int64{}), c.triple(2, [3]int64{r.Width, r.Count, 1}),
			uintptr(r.Pitch), 0, uintptr(hostPitch), 0, address(host), 0, 0, 0)
	})
}

// rectangles cuts the rows into parts that every driver takes, and says at which
// row and column each starts. NVIDIA's wants room in the buffer for a whole pitch
// after the last row, and no row to straddle a multiple of the pitch. Rusticl 25 and 26
// copy the gaps too if there are as many rows as the pitch has bytes.
func (r Rows) rectangles(size int64, each func(part Rows, row, column int64) error) error {
	for r.Count > 0 && (r.Offset+r.Width+r.Count*r.Pitch > size || r.Count == r.Pitch) {
		r.Count--
		if err := each(Rows{r.Offset + r.Count*r.Pitch, r.Width, 1, r.Pitch}, r.Count, 0); err != nil {
			return err
		}
	}
	for column := int64(0); column < r.Width && r.Count > 0; {
		width := min(r.Width-column, r.Pitch-(r.Offset+column)%r.Pitch)
		if err := each(Rows{r.Offset + column, width, r.Count, r.Pitch}, 0, column); err != nil {
			return err
		}
		column += width
	}
	return nil
}
