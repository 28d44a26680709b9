package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// A dot is a point of a plot. Coordinates run from 0 to 100, with y downwards.
type dot struct {
	X, Y         float64
	Class, Title string
}

// A curve plots one launch's log time, from half to eight times the best, against the
// share that the first device does not get.
type curve struct {
	Title, Best string
	Share       float64
	Predicted   string // the points of a polyline
	Points      []dot
	Chosen      dot
}

func (l *launch) curve() curve {
	best := l.Row.Best().Median()
	height := func(seconds float64) float64 { return coordinate(75 - 25*math.Log2(seconds/best)) }
	c := curve{
		Title: fmt.Sprintf("%d, %s", l.Row.Size, l.Row.Memory),
		Best:  duration(best), Share: share(l.Row, l.chosen),
	}
	var predicted []string
	for i := range l.Row.Points {
		p := &l.Row.Points[i]
		d := dot{X: float64(100 - p.Split[0]), Class: "skipped", Title: fmt.Sprint(p.Split, " ", p.Skipped)}
		if p.Measured() {
			d = dot{d.X, height(p.Median()), "measured", fmt.Sprint(p.Split, " ", duration(p.Median()))}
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

// A scatter plots predicted against measured times of single devices, from 1 µs to 10 s on both axes.
type scatter struct {
	Title string
	Error *TimeError
	Dots  []dot
}

// scatters returns a plot for each kind of device that ran alone.
func scatters(launches []*launch) []scatter {
	const decades = 7
	place := func(seconds float64) float64 { return 100 * math.Log10(seconds/1e-6) / decades }
	var plots []scatter
	for _, kind := range []string{nativeCPU, driverCPU, otherDevice} {
		counts := func(row *sweepfile.Row, p *sweepfile.Point) bool { return aloneOn(row, p) == kind }
		plot := scatter{Title: kind, Error: timeError(launches, counts)}
		for _, l := range launches {
			for i := range l.Row.Points {
				p := &l.Row.Points[i]
				if !p.Measured() || !counts(l.Row, p) {
					continue
				}
				predicted := l.forecast.Seconds(fit.Shares(p))
				title := fmt.Sprintf("%s: %s, predicted %s", l.name(), duration(p.Median()), duration(predicted))
				plot.Dots = append(plot.Dots, dot{coordinate(place(p.Median())), coordinate(100 - place(predicted)), "measured", title})
			}
		}
		if plot.Error != nil {
			plots = append(plots, plot)
		}
	}
	return plots
}

// A component is one principal component of the network's inputs.
type component struct {
	Number int
	// Variance is its share of the variance of all components that were kept.
	Variance float64
	// Loadings has the inputs that weigh most in it.
	Loadings []loading
}

type loading struct {
	Input  string
	Weight float64
}

// principalComponents returns a map of the launches by their first two components,
// and what the leading components are made of.
func principalComponents(launches []*launch) ([]dot, []component, error) {
	const shown, loadingsShown = 6, 5
	var inputs [][]float64
	for _, l := range launches {
		inputs = append(inputs, nominalInputs(l.Example))
	}
	projection, projected, err := fit.Project(inputs, nearlyAll)
	if err != nil {
		return nil, nil, err
	}
	axes := make([][]float64, len(projected[0]))
	variances := make([]float64, len(axes))
	for k := range axes {
		for _, point := range projected {
			axes[k] = append(axes[k], point[k])
		}
		variances[k] = stat.PopVariance(axes[k], nil)
	}

	var components []component
	width := len(inputs[0])
	for k := range min(len(axes), shown) {
		var loadings []loading
		for i, weight := range projection.Components.Weights[k*width:][:width] {
			loadings = append(loadings, loading{model.InputName(i), float64(weight)})
		}
		slices.SortStableFunc(loadings, func(a, b loading) int { return cmp.Compare(math.Abs(b.Weight), math.Abs(a.Weight)) })
		components = append(components, component{k + 1, variances[k] / max(floats.Sum(variances), 1e-9), loadings[:loadingsShown]})
	}

	xs := stretched(axes[0])
	ys := stretched(axes[min(1, len(axes)-1)])
	dots := make([]dot, len(launches))
	for i, l := range launches {
		best := l.Row.Best()
		dots[i] = dot{coordinate(xs[i]), coordinate(100 - ys[i]), kindOf(l.Row, best), fmt.Sprintf("%s: best %v", l.name(), best.Split)}
	}
	return dots, components, nil
}

// stretched maps the range of some values onto 0 to 100.
func stretched(values []float64) []float64 {
	low, high := slices.Min(values), slices.Max(values)
	places := make([]float64, len(values))
	for i, x := range values {
		places[i] = 100 * (x - low) / max(high-low, 1e-9)
	}
	return places
}

// coordinate holds x within a plot, and rounds it to keep the page small.
func coordinate(x float64) float64 { return math.Round(10*min(max(x, 0), 100)) / 10 }

func (l *launch) name() string {
	return fmt.Sprintf("%s %d, %s", l.Row.Program, l.Row.Size, l.Row.Memory)
}

// duration formats a time to three digits.
func duration(seconds float64) string {
	unit := math.Pow(10, math.Floor(math.Log10(seconds*1e9))-2)
	return time.Duration(seconds * 1e9).Round(time.Duration(unit)).String()
}
