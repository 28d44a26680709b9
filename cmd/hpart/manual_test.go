package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hpart/hpart/cmd/internal/surface"
)

func readManual(t *testing.T) string {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	var manual strings.Builder
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(text)
	}
	return manual.String()
}

func readListing(t *testing.T, name string) []string {
	t.Helper()
	lines, err := surface.Read("testdata/surface/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestManualListsPromisedVariables(t *testing.T) {
	manual := readManual(t)
	for _, name := range readListing(t, "variables") {
		if !strings.Contains(manual, "`"+name) {
			t.Errorf("the manual does not list %s", name)
		}
	}
}

func TestManualListsPromisedFlags(t *testing.T) {
	manual := readManual(t)
	promised := map[string]bool{}
	for _, line := range readListing(t, "flags") {
		promised[strings.TrimSuffix(line, " VALUE")] = true
	}
	for _, c := range commands() {
		for _, f := range c.Flags {
			names := f.Names()
			mention := regexp.MustCompile("`--?(" + strings.Join(names, "|") + ")[ `A-Z[]")
			if promised[c.Name+" -"+names[0]] && !mention.MatchString(manual) {
				t.Errorf("the manual does not list --%s of %s", names[0], c.Name)
			}
		}
	}
}
