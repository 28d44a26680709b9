package artifact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/hpart/hpart/internal/sym"
)

const (
	magic   = "hpart-artifact "
	version = 2
)

// The stored forms name expressions by their line in the kernel's listing.
type (
	storedProgram struct {
		*Program
		Kernels  []storedKernel  `json:"kernels"`
		Branches []storedProgram `json:"branches,omitempty"`
	}
	storedKernel struct {
		*Kernel
		Exprs    []string       `json:"exprs"`
		Accesses []storedAccess `json:"accesses"`
		Blocks   []storedBlock  `json:"blocks"`
		Edges    []storedEdge   `json:"edges,omitempty"`
		Steps    []storedStep   `json:"steps,omitempty"`
	}
	storedEdge struct {
		Origin Origin `json:"origin"`
		From   int    `json:"from"`
		To     int    `json:"to"`
	}
	storedStep struct {
		Step
		storedFormulas
	}
	storedAccess struct {
		Access
		storedFormulas
	}
	storedFormulas struct {
		Offset int `json:"offset"`
		Size   int `json:"size"`
		Guard  int `json:"guard"`
	}
	storedBlock struct {
		Guard  int                `json:"guard"`
		Counts map[string]float64 `json:"counts"`
	}
)

// Encode returns the stored form of a program: a line with the format's version
// and a line of JSON, in printable ASCII. Equal programs give equal bytes.
func Encode(p *Program) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(storeProgram(p)); err != nil {
		panic(err) // only a count that is not finite could cause it, and the compiler caps counts
	}
	data := fmt.Appendf(make([]byte, 0, text.Len()+32), "%s%d\n", magic, version)
	for _, r := range text.String() {
		if r < 0x7f {
			data = append(data, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			data = fmt.Appendf(data, `\u%04x`, unit)
		}
	}
	return data
}

func storeProgram(p *Program) storedProgram {
	stored := storedProgram{Program: p}
	for _, k := range p.Kernels {
		stored.Kernels = append(stored.Kernels, store(k))
	}
	for _, branch := range p.Branches {
		stored.Branches = append(stored.Branches, storeProgram(branch))
	}
	return stored
}

func store(k *Kernel) storedKernel {
	var listing sym.Listing
	stored := storedKernel{Kernel: k}
	list := func(f sym.Formulas) storedFormulas {
		return storedFormulas{listing.Add(f.Offset), listing.Add(f.Size), listing.Add(f.Guard)}
	}
	for _, a := range k.Accesses {
		stored.Accesses = append(stored.Accesses, storedAccess{a, list(a.Formulas)})
	}
	for _, b := range k.Blocks {
		counts := make(map[string]float64)
		for op, n := range b.Counts {
			if n != 0 {
				counts[operationNames[op]] = n
			}
		}
		stored.Blocks = append(stored.Blocks, storedBlock{listing.Add(b.Guard), counts})
	}
	for _, s := range k.Steps {
		stored.Steps = append(stored.Steps, storedStep{s, list(s.Formulas)})
	}
	for _, e := range k.Edges {
		stored.Edges = append(stored.Edges, storedEdge{e.Origin, listing.Add(e.From), listing.Add(e.To)})
	}
	stored.Exprs = listing.Lines
	return stored
}

// Decode reads what Encode wrote, in this release or an earlier one.
func Decode(data []byte) (*Program, error) {
	header, body, _ := bytes.Cut(data, []byte("\n"))
	number, ok := bytes.CutPrefix(bytes.TrimSpace(header), []byte(magic))
	v, err := strconv.Atoi(string(number))
	if !ok || err != nil || v < 1 {
		return nil, errors.New("not an hpart artifact")
	}
	if v > version {
		return nil, fmt.Errorf("the artifact has format version %d, and this hpart reads up to %d: upgrade hpart", v, version)
	}
	stored := storedProgram{Program: new(Program)}
	if err := json.Unmarshal(body, &stored); err != nil {
		return nil, fmt.Errorf("damaged artifact: %w", err)
	}
	return restoreProgram(stored)
}

func restoreProgram(stored storedProgram) (*Program, error) {
	for _, k := range stored.Kernels {
		if k.Kernel == nil {
			return nil, errors.New("damaged artifact: an empty kernel")
		}
		if err := k.restore(); err != nil {
			return nil, fmt.Errorf("damaged artifact: kernel %s: %w", k.Name, err)
		}
		stored.Program.Kernels = append(stored.Program.Kernels, k.Kernel)
	}
	for _, b := range stored.Branches {
		if b.Program == nil {
			return nil, errors.New("damaged artifact: an empty branch")
		}
		branch, err := restoreProgram(b)
		if err != nil {
			return nil, err
		}
		for _, k := range branch.Kernels {
			if own := stored.Kernel(k.Name); own == nil || len(own.Params) != len(k.Params) {
				return nil, fmt.Errorf("damaged artifact: kernel %s of a branch is not the program's", k.Name)
			}
		}
		stored.Program.Branches = append(stored.Program.Branches, branch)
	}
	return stored.Program, nil
}

// restore fills in the Kernel, and checks every index that the runtime will follow.
func (s storedKernel) restore() error {
	k := s.Kernel
	var table sym.Table
	exprs, err := table.Parse(s.Exprs)
	if err != nil {
		return err
	}
	for _, p := range k.Params {
		if p.Type == nil || !below(len(k.Params), p.Indexes...) {
			return fmt.Errorf("parameter %s is malformed", p.Name)
		}
	}
	for _, e := range exprs {
		namesParam := e.Op == sym.Arg || e.Op == sym.Load || e.Op == sym.ImageSize
		if namesParam && (!below(len(k.Params), int(e.Index)) || e.Value < 0) || e.Op == sym.ImageSize && e.Value > 3 {
			return errors.New("an expression names no parameter")
		}
	}
	for _, a := range s.Accesses {
		if !below(len(exprs), a.Offset, a.Size, a.Guard) || !below(len(k.Params), a.Param) ||
			a.Kind != Read && a.Kind != Write && a.Kind != Atomic {
			return errors.New("an access is malformed")
		}
		a.Formulas = a.lookUp(exprs)
		k.Accesses = append(k.Accesses, a.Access)
	}
	for _, b := range s.Blocks {
		if !below(len(exprs), b.Guard) {
			return errors.New("a block is malformed")
		}
		block := Block{Guard: exprs[b.Guard]}
		for op, name := range operationNames {
			block.Counts[op] = b.Counts[name]
		}
		k.Blocks = append(k.Blocks, block)
	}
	for _, e := range s.Edges {
		if !below(len(exprs), e.From, e.To) {
			return errors.New("an edge is malformed")
		}
		k.Edges = append(k.Edges, Edge{e.Origin, exprs[e.From], exprs[e.To]})
	}
	for _, step := range s.Steps {
		known := slices.Contains([]AccessKind{Read, Write, Atomic, Wait}, step.Kind)
		placed := step.Kind == Wait || below(len(k.Params)+len(k.Locals), step.Memory)
		if !known || !placed || !below(len(exprs), step.Offset, step.Size, step.Guard) {
			return errors.New("a step is malformed")
		}
		step.Formulas = step.lookUp(exprs)
		k.Steps = append(k.Steps, step.Step)
	}
	return nil
}

func (f storedFormulas) lookUp(exprs []*sym.Expr) sym.Formulas {
	return sym.Formulas{Offset: exprs[f.Offset], Size: exprs[f.Size], Guard: exprs[f.Guard]}
}

func below(limit int, indexes ...int) bool {
	return !slices.ContainsFunc(indexes, func(i int) bool { return i < 0 || i >= limit })
}
