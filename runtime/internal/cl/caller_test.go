package cl

import "testing"

func TestRectanglesStayWithinTheBuffersRows(t *testing.T) {
	const pitch, width = 10, 6
	for offset := range int64(3 * pitch) {
		origin, region := rectangle(offset, width, 4, pitch)
		end := origin[0] + region[0]
		if origin[0]+origin[1]*pitch != offset || end > pitch || region[0] != width && end != pitch {
			t.Errorf("offset %d gives %v at %v", offset, region, origin)
		}
	}
}
