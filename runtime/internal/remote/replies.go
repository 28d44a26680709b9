package remote

import (
	"encoding/binary"
	"sync/atomic"
)

// The client of PoCL 6.0 calls a kernel or a transfer complete even if the node's
// driver has refused it. The reply says so, and this is all that is read of it:
// a header of fixed size, and then some data.
const (
	headerBytes = 144
	// Offsets in the header, of 32, 32 and 64 bits:
	failedAt, statusAt, dataBytesAt = 24, 28, 32
)

// Refusals counts the replies that report a failure.
type Refusals struct {
	Count atomic.Int64
	// Status is OpenCL's, from the last of them.
	Status atomic.Int32
}

// A replyScanner follows the replies on one socket, from the start of one on.
type replyScanner struct {
	refusals *Refusals
	header   []byte
	// skip is the bytes of data before the next header.
	skip uint64
}

func (s *replyScanner) scan(stream []byte) {
	for len(stream) > 0 {
		skipped := min(s.skip, uint64(len(stream)))
		s.skip -= skipped
		stream = stream[skipped:]
		taken := min(headerBytes-len(s.header), len(stream))
		s.header = append(s.header, stream[:taken]...)
		stream = stream[taken:]
		if len(s.header) < headerBytes {
			return
		}
		if binary.LittleEndian.Uint32(s.header[failedAt:]) != 0 {
			s.refusals.Status.Store(int32(binary.LittleEndian.Uint32(s.header[statusAt:])))
			s.refusals.Count.Add(1)
		}
		s.skip = binary.LittleEndian.Uint64(s.header[dataBytesAt:])
		s.header = s.header[:0]
	}
}
