package opencl

import "testing"

func TestRectanglesCoverTheRowsAndKeepToNVIDIAsRules(t *testing.T) {
	const pitch, width, count = 10, 6, 4
	for offset := range int64(3 * pitch) {
		for slack := range int64(2 * pitch) {
			size, covered := offset+(count-1)*pitch+width+slack, make(map[int64]int)
			err := Rows{offset, width, count, pitch}.rectangles(size, func(r Rows, row, column int64) error {
				if r.Offset != offset+row*pitch+column || r.Count > 1 && (r.Offset%pitch+r.Width > pitch || r.Offset+r.Count*pitch > size) {
					t.Errorf("offset %d in %d bytes gives %+v at row %d, column %d", offset, size, r, row, column)
				}
				for i := range r.Count * r.Width {
					covered[r.Offset+i/r.Width*pitch+i%r.Width]++
				}
				return nil
			})
			for i := range int64(count * width) {
				if n := covered[offset+i/width*pitch+i%width]; n != 1 || len(covered) != count*width || err != nil {
					t.Fatalf("offset %d in %d bytes: byte %d is copied %d times, among %d (%v)", offset, size, i, n, len(covered), err)
				}
			}
		}
	}
}

func TestNoRectangleHasAsManyRowsAsItsPitchHasBytes(t *testing.T) {
	const pitch, width = 8, 3
	for count := int64(pitch - 1); count <= pitch+2; count++ {
		for _, size := range []int64{count * pitch, 2 * count * pitch} {
			copied := int64(0)
			err := Rows{1, width, count, pitch}.rectangles(size, func(r Rows, _, _ int64) error {
				if r.Count == pitch {
					t.Errorf("%d rows in %d bytes give %+v", count, size, r)
				}
				copied += r.Count * r.Width
				return nil
			})
			if err != nil || copied != count*width {
				t.Errorf("%d rows in %d bytes: %d bytes are copied (%v)", count, size, copied, err)
			}
		}
	}
}
