//go:build linux

package conformance

import (
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/sym"
)

// plant returns a change to each access that is of the given kind.
func plant(kind artifact.AccessKind, change func(*sym.Table, *artifact.Access)) func(*artifact.Kernel) {
	return func(k *artifact.Kernel) {
		var table sym.Table
		copies := map[*sym.Expr]*sym.Expr{}
		for i := range k.Accesses {
			a := &k.Accesses[i]
			a.Offset, a.Size, a.Guard = table.Import(a.Offset, copies), table.Import(a.Size, copies), table.Import(a.Guard, copies)
			if a.Kind == kind {
				change(&table, a)
			}
		}
		for i := range k.Blocks {
			k.Blocks[i].Guard = table.Import(k.Blocks[i].Guard, copies)
		}
		k.Exprs = table.Len()
	}
}

func shorten(table *sym.Table, a *artifact.Access) {
	a.Size = table.Op(sym.Sub, a.Size, table.Const(1))
}

func shift(table *sym.Table, a *artifact.Access) { a.Offset = table.Op(sym.Sub, a.Offset, a.Size) }

func unguard(table *sym.Table, a *artifact.Access) {
	if a.Guard.Uses&sym.UsesIter == 0 {
		a.Guard = table.Const(1)
	}
}

func wrongCombiner(_ *sym.Table, a *artifact.Access) { a.Combiner, a.Signed = artifact.Xor, false }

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
