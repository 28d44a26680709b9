package code

import (
	"testing"

	"github.com/hpart/hpart/compiler/artifact"
)

func TestAModuleScansItsSourceOnce(t *testing.T) {
	m := &Module{Artifact: new(artifact.Program), Units: []Unit{{Source: `#include "k.h"`}}}
	if !m.GivesRewritten() {
		t.Fatal("the inclusion was not found")
	}
	m.Units[0].Source = ""
	if !m.GivesRewritten() {
		t.Error("the source was scanned again")
	}
}
