//go:build linux

package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
)

// A storedAccess is an access in the artifact's format, with its kernel's list of expressions.
type storedAccess struct {
	fields map[string]any
	exprs  *[]string
}

// line returns the number of the expression that a field names.
func (a storedAccess) line(field string) int { return int(a.fields[field].(float64)) }

// add lists an expression and returns its number.
func (a storedAccess) add(format string, args ...any) int {
	*a.exprs = append(*a.exprs, fmt.Sprintf(format, args...))
	return len(*a.exprs) - 1
}

// loops reports whether an expression depends on a loop's counter.
func (a storedAccess) loops(line int) bool {
	switch words := strings.Fields((*a.exprs)[line]); words[0] {
	case "iter", "reached":
		return true
	case "and":
		return slices.ContainsFunc(words[1:], func(word string) bool {
			operand, _ := strconv.Atoi(word)
			return a.loops(operand)
		})
	}
	return false
}

// plant returns a change to each access that is of the given kind. Formulas are
// opaque, so it edits their stored form.
func plant(kind artifact.AccessKind, change func(storedAccess)) func(*artifact.Kernel) {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	return func(k *artifact.Kernel) {
		header, body, _ := bytes.Cut(artifact.Encode(&artifact.Program{Kernels: []*artifact.Kernel{k}}), []byte("\n"))
		var stored struct {
			Kernels [1]struct {
				Params   json.RawMessage  `json:"params"`
				Exprs    []string         `json:"exprs"`
				Accesses []map[string]any `json:"accesses"`
				Blocks   json.RawMessage  `json:"blocks"`
			} `json:"kernels"`
		}
		must(json.Unmarshal(body, &stored))
		for _, fields := range stored.Kernels[0].Accesses {
			if fields["kind"] == string(kind) {
				change(storedAccess{fields, &stored.Kernels[0].Exprs})
			}
		}
		body, err := json.Marshal(stored)
		must(err)
		changed, err := artifact.Decode(slices.Concat(header, []byte("\n"), body))
		must(err)
		k.Accesses = changed.Kernels[0].Accesses
		k.Blocks = changed.Kernels[0].Blocks
	}
}

func shorten(a storedAccess) { a.fields["size"] = a.add("sub %d %d", a.line("size"), a.add("const 1")) }

func shift(a storedAccess) { a.fields["offset"] = a.add("sub %d %d", a.line("offset"), a.line("size")) }

func unguard(a storedAccess) {
	if !a.loops(a.line("guard")) {
		a.fields["guard"] = a.add("const 1")
	}
}

func wrongCombiner(a storedAccess) { a.fields["combiner"], a.fields["signed"] = artifact.Xor, false }

// requireFault fails unless one of the faults has the given words.
func requireFault(t *testing.T, faults []fault, want string) {
	t.Helper()
	for _, f := range faults {
		if strings.Contains(f.err.Error(), want) {
			return
		}
	}
	t.Errorf("none of %d faults says %q", len(faults), want)
}

func TestPlantedFaultsInRegionsAreCaught(t *testing.T) {
	c := newCampaign(t)
	c.batch = 20
	for want, tamper := range map[string]func(*artifact.Kernel){
		"outside Read":     plant(artifact.Read, shorten),
		"outside Write":    plant(artifact.Write, shorten),
		"before the start": plant(artifact.Write, shift),
		"but MustWrite":    plant(artifact.Write, unguard),
		"none of Atomics":  plant(artifact.Atomic, wrongCombiner),
	} {
		c.tamper = tamper
		requireFault(t, c.check(c.generate(1)), want)
	}
}
