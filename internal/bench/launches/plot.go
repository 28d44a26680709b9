package launches

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A series is one kind of mark. Its colour and shape both set it apart.
type series struct {
	name    string
	style   draw.GlyphStyle
	seconds func(*Row) float64
}

var allSeries = []series{
	{"floor", glyph(draw.PlusGlyph{}, 0x55, 0x55, 0x55), func(r *Row) float64 { return r.Floor }},
	{"StarPU", glyph(draw.PyramidGlyph{}, 0xe6, 0x9f, 0x00), func(r *Row) float64 { return r.Best(StarPU) }},
	{"hpart", glyph(draw.CircleGlyph{}, 0x00, 0x72, 0xb2), func(r *Row) float64 { return r.Best(Auto) }},
	{"hpart on one device", glyph(draw.SquareGlyph{}, 0x00, 0x9e, 0x73), func(r *Row) float64 { return r.Best(HpartCPU, HpartGPU) }},
}

func glyph(shape draw.GlyphDrawer, r, g, b uint8) draw.GlyphStyle {
	return draw.GlyphStyle{Shape: shape, Radius: 3.5, Color: color.RGBA{R: r, G: g, B: b, A: 0xff}}
}

func baseline(r *Row) float64 { return r.Best(PlainCPU, PlainGPU) }

// Plot draws the large launches as SVG: a panel for each kind of memory, and in it
// a line for each program.
func (r *Result) Plot() ([]byte, error) {
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Size != Large || baseline(&row) == 0 })
	if len(rows) == 0 {
		return nil, errors.New("there is nothing to plot: no large launch has times of plain OpenCL")
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return slices.Index(classes, a.Class) - slices.Index(classes, b.Class) })
	var labels []string
	for _, row := range slices.Backward(rows) {
		labels = append(labels, label(&row))
	}
	labels = slices.Compact(labels)

	var panels []*plot.Plot
	low, high := 0.5, 2.0
	for _, memory := range memories {
		p, err := panel(rows, memory, labels)
		if err != nil {
			return nil, err
		}
		panels = append(panels, p)
		low = min(low, p.X.Min)
		high = max(high, p.X.Max)
	}
	for _, p := range panels {
		p.X.Min, p.X.Max = low/1.1, high*1.1
		p.Y.Min, p.Y.Max = -0.7, float64(len(labels))-0.3
	}
	panels[1].Y.Tick.Marker = plot.ConstantTicks{}

	canvas := vgsvg.New(820, vg.Length(120+17*len(labels)))
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	drawLegend(whole)
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 24, PadLeft: 24, PadRight: 24, PadTop: 36, PadBottom: 8}
	for i, tile := range plot.Align([][]*plot.Plot{panels}, tiles, whole)[0] {
		panels[i].Draw(tile)
	}
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return svg.Bytes(), err
}

// drawLegend puts the series in a line along the top, where they can hide no mark.
func drawLegend(c draw.Canvas) {
	tiles := draw.Tiles{Rows: 1, Cols: len(allSeries), PadLeft: 180, PadRight: 100, PadTop: 10}
	for i, s := range allSeries {
		legend := plot.NewLegend()
		legend.Top, legend.Left = true, true
		legend.Add(s.name, &plotter.Scatter{GlyphStyle: s.style})
		legend.Draw(tiles.At(c, i, 0))
	}
}

func label(r *Row) string { return fmt.Sprintf("%s (%s)", r.Program, r.Class) }

func panel(rows []Row, memory Memory, labels []string) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text = fmt.Sprintf("Large launches, %s memory", memory)
	p.X.Label.Text = "speed-up over plain OpenCL on the better device"
	p.X.Scale = plot.LogScale{}
	p.X.Tick.Marker = plot.TickerFunc(doublings)
	p.NominalY(labels...)
	grid := plotter.NewGrid()
	grid.Vertical.Color = color.Gray{Y: 0xdd}
	grid.Horizontal.Color = color.Gray{Y: 0xee}
	parity, err := plotter.NewLine(plotter.XYs{{X: 1, Y: -0.7}, {X: 1, Y: float64(len(labels)) - 0.3}})
	if err != nil {
		return nil, err
	}
	p.Add(grid, parity)
	for _, s := range allSeries {
		var points plotter.XYs
		for _, row := range rows {
			if seconds := s.seconds(&row); row.Memory == memory && seconds > 0 {
				points = append(points, plotter.XY{X: baseline(&row) / seconds, Y: float64(slices.Index(labels, label(&row)))})
			}
		}
		marks, err := plotter.NewScatter(points)
		if err != nil {
			return nil, err
		}
		marks.GlyphStyle = s.style
		p.Add(marks)
	}
	return p, nil
}

// doublings puts ticks at powers of two, seven or so at most.
func doublings(low, high float64) []plot.Tick {
	var ticks []plot.Tick
	step := math.Ceil(math.Log2(high/low) / 7)
	for power := step * math.Ceil(math.Log2(low)/step); math.Exp2(power) <= high; power += step {
		label := fmt.Sprintf("%g×", math.Exp2(math.Abs(power)))
		if power < 0 {
			label = "1/" + label
		}
		ticks = append(ticks, plot.Tick{Value: math.Exp2(power), Label: label})
	}
	return ticks
}
