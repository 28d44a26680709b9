package opencl

// Rows are Count runs of Width bytes in a buffer, Pitch apart from Offset on.
type Rows struct{ Offset, Width, Count, Pitch int64 }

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
