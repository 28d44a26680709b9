package cmdline

import (
	"embed"
	"io"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"
)

//go:embed templates
var templates embed.FS

// WriteManual describes an application's commands and flags in a format: "man"
// for a manual page, or "bash", "zsh" or "fish" for a shell's completions.
func WriteManual(w io.Writer, app *cli.App, format string) error {
	all, err := template.New("").Funcs(template.FuncMap{
		"options": options,
		"roff":    roff,
		// Each of these goes between single quotes.
		"zsh":  strings.NewReplacer(`'`, `'\''`, `\`, `\\`, `[`, `\[`, `]`, `\]`, `:`, `\:`).Replace,
		"fish": strings.NewReplacer(`'`, `\'`, `\`, `\\`).Replace,
	}).ParseFS(templates, "templates/*")
	if err != nil {
		return err
	}
	chosen := all.Lookup(format + ".tmpl")
	if chosen == nil {
		return Misusef("unknown format %q: use man, bash, zsh or fish", format)
	}
	return chosen.Execute(w, app)
}

// An option is one spelling of a flag.
type option struct {
	Dashes, Name string
	Value        string // what stands for its value, or "" if it takes none
	Usage        string
	IsAlias      bool
}

func options(command *cli.Command) (list []option) {
	for _, flag := range command.VisibleFlags() {
		documented, ok := flag.(cli.DocGenerationFlag)
		if !ok || flag == cli.HelpFlag {
			continue
		}
		o := option{Usage: strings.ReplaceAll(documented.GetUsage(), "`", "")}
		if documented.TakesValue() {
			o.Value = "VALUE"
			if parts := strings.Split(documented.GetUsage(), "`"); len(parts) > 2 {
				o.Value = parts[1]
			}
			if text := strings.Trim(documented.GetDefaultText(), `"`); text != "" && text != "0" {
				o.Usage += " (default: " + text + ")"
			}
		}
		for i, name := range flag.Names() {
			o.Dashes = "--"
			o.Name = name
			o.IsAlias = i > 0
			if len(name) == 1 || name == strings.ToUpper(name) {
				o.Dashes = "-" // as in gcc
			}
			list = append(list, o)
		}
	}
	return list
}

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n", "\n\\&")

// roff quotes text so that no line of it is taken for a request.
func roff(text string) string { return `\&` + roffEscapes.Replace(text) }
