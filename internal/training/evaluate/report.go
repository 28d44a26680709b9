package evaluate

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
)

//go:embed report.html
var reportTemplate string

// page is what the template shows. Coordinates run from 0 to 100, with y downwards.
type page struct {
	*Result
	Methods, Regrets []bar
	Map              []dot
	Sections         []section
}

type bar struct {
	Name  string
	Share float64
	Link  int // the number of a program's section
}

type dot struct {
	X, Y         float64
	Class, Title string
}

type section struct {
	Name, Family string
	Score        *Score
	Curves       []curve
}

type curve struct {
	Title, Best string
	Share       float64
	Predicted   string // the points of a polyline
	Points      []dot
	Chosen      dot
}

// WriteHTML writes the result as one self-contained page: the scores, each
// program's share of the oracle, a map of the launches' first two principal
// components, and measured and predicted time against split for every launch.
func (r *Result) WriteHTML(w io.Writer) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"percent": func(share float64) string { return fmt.Sprintf("%.1f", 100*share) },
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	p := page{Result: r, Methods: []bar{{Name: "model", Share: r.OracleShare}}}
	for _, name := range slices.Sorted(maps.Keys(r.Baselines)) {
		p.Methods = append(p.Methods, bar{Name: name, Share: r.Baselines[name]})
	}
	slices.SortStableFunc(p.Methods, func(a, b bar) int { return cmp.Compare(b.Share, a.Share) })
	for i, name := range Ranked(r.ByProgram) {
		p.Regrets = append(p.Regrets, bar{name, r.ByProgram[name].OracleShare, i})
		p.Sections = append(p.Sections, r.section(name))
	}
	if p.Map, err = componentMap(r.launches); err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r *Result) section(program string) section {
	launches := slices.DeleteFunc(slices.Clone(r.launches), func(l *launch) bool { return l.Row.Program != program })
	slices.SortStableFunc(launches, func(a, b *launch) int {
		return cmp.Or(cmp.Compare(a.Row.Memory, b.Row.Memory), cmp.Compare(a.Row.Size, b.Row.Size))
	})
	s := section{Name: program, Family: launches[0].Row.Family, Score: r.ByProgram[program]}
	for _, l := range launches {
		s.Curves = append(s.Curves, l.curve())
	}
	return s
}

// curve plots log time, from half to eight times the best, against the share that
// the first device does not get.
func (l *launch) curve() curve {
	best := l.Row.Best().Median()
	height := func(seconds float64) float64 { return round(min(max(75-25*math.Log2(seconds/best), 0), 100)) }
	c := curve{
		Title: fmt.Sprintf("%d, %s", l.Row.Size, l.Row.Memory),
		Best:  duration(best), Share: share(l.Row, l.chosen),
	}
	var predicted []string
	for i := range l.Row.Points {
		p := &l.Row.Points[i]
		d := dot{X: float64(100 - p.Split[0]), Class: "skipped", Title: fmt.Sprint(p.Split, " ", p.Skipped)}
		if p.Measured() {
			d.Y, d.Class, d.Title = height(p.Median()), "measured", fmt.Sprint(p.Split, " ", duration(p.Median()))
		}
		c.Points = append(c.Points, d)
		if i == l.chosen {
			c.Chosen = d
		}
		if p.Skipped != sweepfile.Unsplittable {
			predicted = append(predicted, fmt.Sprintf("%g,%g", d.X, height(l.forecast.Seconds(fit.Shares(p)))))
		}
	}
	// With more devices, several splits share a place on the axis.
	if len(l.Row.Machine.Devices) == 2 {
		c.Predicted = strings.Join(predicted, " ")
	}
	return c
}

func componentMap(launches []*launch) ([]dot, error) {
	var inputs [][]float64
	for _, l := range launches {
		inputs = append(inputs, nominalInputs(l.Example))
	}
	_, components, err := fit.Project(inputs, nearlyAll)
	if err != nil {
		return nil, err
	}
	place := func(axis int) []float64 {
		values := make([]float64, len(components))
		for i, c := range components {
			values[i] = c[min(axis, len(c)-1)]
		}
		low, high := slices.Min(values), slices.Max(values)
		for i, x := range values {
			values[i] = round(100 * (x - low) / max(high-low, 1e-9))
		}
		return values
	}
	xs, ys := place(0), place(1)
	dots := make([]dot, len(launches))
	for i, l := range launches {
		best := l.Row.Best()
		title := fmt.Sprintf("%s %d, %s: best %v", l.Row.Program, l.Row.Size, l.Row.Memory, best.Split)
		dots[i] = dot{xs[i], 100 - ys[i], kindOf(l.Row, best), title}
	}
	return dots, nil
}

func round(x float64) float64 { return math.Round(10*x) / 10 }

// duration formats a time to three digits.
func duration(seconds float64) string {
	unit := math.Pow(10, math.Floor(math.Log10(seconds*1e9))-2)
	return time.Duration(seconds * 1e9).Round(time.Duration(unit)).String()
}
