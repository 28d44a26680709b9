package evaluate

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
)

//go:embed report.html
var reportTemplate string

// page is what the template shows.
type page struct {
	*Result
	Scatters   []scatter
	Map        []dot
	Components []component
	// Sections has one for each program, the weakest first.
	Sections []section
}

type section struct {
	Name, Family string
	Score        *Score
	Curves       []curve
}

// WriteHTML writes the result as one self-contained page: the scores with their intervals,
// predicted against measured times, each program's share of the oracle, the launches'
// principal components, and time against split for every launch.
func (r *Result) WriteHTML(w io.Writer) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"percent": func(share float64) string { return fmt.Sprintf("%.1f", 100*share) },
		"signed":  func(lead float64) string { return fmt.Sprintf("%+.1f", 100*lead) },
	}).Parse(reportTemplate)
	if err != nil {
		return err
	}
	p := page{Result: r, Scatters: scatters(r.launches)}
	for _, name := range Ranked(r.ByProgram) {
		p.Sections = append(p.Sections, r.section(name))
	}
	p.Map, p.Components, err = principalComponents(r.launches)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r *Result) section(program string) section {
	launches := filter(r.launches, func(l *launch) bool { return l.Row.Program == program })
	slices.SortStableFunc(launches, func(a, b *launch) int {
		return cmp.Or(cmp.Compare(a.Row.Memory, b.Row.Memory), cmp.Compare(a.Row.Size, b.Row.Size))
	})
	s := section{Name: program, Family: launches[0].Row.Family, Score: r.ByProgram[program]}
	for _, l := range launches {
		s.Curves = append(s.Curves, l.curve())
	}
	return s
}
