package remote

import (
	"bytes"
	"slices"
	"testing"
)

func TestRefusalsAreFoundHoweverTheStreamIsCut(t *testing.T) {
	reply := func(failed byte, data int) []byte {
		message := append(make([]byte, headerBytes), bytes.Repeat([]byte{0xFF}, data)...)
		message[failedAt], message[statusAt], message[dataBytesAt] = failed, 7*failed, byte(data)
		return message
	}
	stream := slices.Concat(reply(0, 200), reply(1, 0), reply(0, 0), reply(1, 3), reply(0, headerBytes))
	for size := 1; size <= len(stream); size++ {
		s := replyScanner{refusals: new(Refusals)}
		for part := range slices.Chunk(stream, size) {
			s.scan(part)
		}
		if count, status := s.refusals.Count.Load(), s.refusals.Status.Load(); count != 2 || status != 7 {
			t.Fatalf("in parts of %d bytes: %d refusals, the last of status %d", size, count, status)
		}
	}
}
