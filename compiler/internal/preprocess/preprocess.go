// Package preprocess is the C99 preprocessor of OpenCL C, with the GNU and
// clang extensions that kernels use. It maps source files to tokens.
//
// Devices never see a macro of the user's, so every conditional is decided
// here. Where one depends on the device, Run assumes an answer and reports the
// assumption; see device.go.
package preprocess

import (
	"io/fs"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/diag"
	"github.com/hpart/hpart/compiler/internal/token"
)

// Config says what to preprocess.
type Config struct {
	Path        string
	Source      []byte   // if not nil, stands for the content of Path
	Defines     []Define // -D and -U, in command-line order
	IncludeDirs []string
	Version     int      // of OpenCL C, as in __OPENCL_C_VERSION__; 0 means 120
	Options     []string // the other -cl-* build options
	Device      Device
	FS          fs.FS // if not nil, files are read from here instead of the disk
}

// A Define is one -D or -U option.
type Define struct {
	Text     string // "NAME", "NAME=body" or "NAME(a,b)=body"
	Undefine bool
}

// Result is a preprocessed translation unit. It is incomplete if the log has errors.
type Result struct {
	Tokens      []token.Token // ends with EOF
	Files       []string      // each file that was read, once, in order of first use
	Assumptions []artifact.Assumption
	// Absent has the extensions and features whose absence decided a condition.
	Absent []string
	// Undefined gives, for each name that the source undefines and then still
	// uses, the index in Tokens of the first such use.
	Undefined map[string]int
}

// preprocessor is the state of one Run.
type preprocessor struct {
	cfg     Config
	files   *token.Files
	log     *diag.Log
	symbols symbolTable
	budget  budget

	lex      *lexer // the innermost open file
	sources  map[string]*source
	onlyOnce []*source
	read     []string

	contexts []context
	space    flags // white space that the next token inherits from a macro's name
	nesting  int   // arguments being expanded, one inside another
	inCall   int   // calls whose arguments are being read
	inIf     bool
	spare    [][]pptoken // empty buffers
	bodies   []pptoken   // the arena of macro bodies
	args     []argument  // a stack, shared by nested calls
	pushed   map[symbolID][]*macro
	counter  int

	assumptions []artifact.Assumption
	assumed     map[artifact.Assumption]bool // without their places
	absent      []test
	wasAbsent   map[string]bool
	undefined   map[string]int
	output      [][]pptoken // in chunks, so that growth never copies
	emitted     int
	end         token.Pos
}

// stop is the panic that ends a run after an error with no sensible recovery.
type stop struct{}

// Run preprocesses the file that cfg names, registering what it reads in files.
func Run(cfg Config, files *token.Files, log *diag.Log) Result {
	if cfg.Version == 0 {
		cfg.Version = 120
	}
	if cfg.Device.Version == 0 {
		cfg.Device.Version = usualVersion
	}
	p := &preprocessor{
		cfg: cfg, files: files, log: log,
		sources:   map[string]*source{},
		pushed:    map[symbolID][]*macro{},
		undefined: map[string]int{},
		wasAbsent: map[string]bool{},
		assumed:   map[artifact.Assumption]bool{},
	}
	p.symbols.init()
	if !p.run() {
		p.output = nil
		p.emitted = 0
		p.undefined = nil
	}
	tokens := make([]token.Token, 0, p.emitted+1)
	for _, chunk := range p.output {
		for _, t := range chunk {
			tokens = append(tokens, token.Token{Text: p.text(t), Pos: t.pos, Kind: t.kind, Space: t.flags&spaced != 0})
		}
	}
	tokens = append(tokens, token.Token{Kind: token.EOF, Pos: p.end})
	return Result{Tokens: tokens, Files: p.read, Assumptions: p.assumptions, Absent: p.reportAbsent(), Undefined: p.undefined}
}

// run reports whether it reached the end of the source.
func (p *preprocessor) run() (finished bool) {
	defer func() {
		if r := recover(); r != nil && r != (stop{}) {
			panic(r)
		}
	}()
	p.predefine()
	p.applyDefines()
	p.enter(p.mainSource(), 0, 0)
	for {
		t := p.expanded()
		switch {
		case t.kind == token.EOF:
			if p.lex.parent == nil {
				p.end = p.lex.lastPos()
			}
			p.leave()
			if p.lex == nil {
				return true
			}
		case t.sym == symPragmaOperator:
			p.pragmaOperator(t)
		default:
			p.emit(t)
		}
	}
}

func (p *preprocessor) emit(t pptoken) {
	s := &p.symbols.all[t.sym]
	if s.undefined {
		s.undefined = false
		if _, seen := p.undefined[s.text]; !seen {
			p.undefined[s.text] = p.emitted
		}
	}
	last := len(p.output) - 1
	if last < 0 || len(p.output[last]) == cap(p.output[last]) {
		p.output = append(p.output, make([]pptoken, 0, min(max(p.emitted, 512), 1<<16)))
		last++
	}
	p.output[last] = append(p.output[last], t)
	p.emitted++
	p.budget.outputBytes += len(s.text)
	if p.emitted > maxOutputTokens || p.budget.outputBytes > maxOutputBytes {
		p.fatalf(t.pos, "the preprocessed source exceeds the limit of %d tokens or %d MiB", maxOutputTokens, maxOutputBytes>>20)
	}
}

func (p *preprocessor) text(t pptoken) string { return p.symbols.all[t.sym].text }

// describe names a token in a message.
func (p *preprocessor) describe(t pptoken) string {
	if t.kind == token.EOF {
		return "the end of the line"
	}
	return "'" + p.text(t) + "'"
}

func (p *preprocessor) errorf(pos token.Pos, format string, args ...any) {
	p.spend(pos, costDiagnostic)
	p.log.Errorf(pos, format, args...)
	if p.log.Full() {
		panic(stop{})
	}
}

func (p *preprocessor) warnf(pos token.Pos, format string, args ...any) {
	p.spend(pos, costDiagnostic)
	p.log.Warnf(pos, format, args...)
}

func (p *preprocessor) fatalf(pos token.Pos, format string, args ...any) {
	p.log.Errorf(pos, format, args...)
	panic(stop{})
}
