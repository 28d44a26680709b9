package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hpart/hpart/cmd/internal/surface"
)

// manualPages returns the paths of the pages in docs/ and at the top of the repository.
func manualPages(t *testing.T) (pages []string) {
	t.Helper()
	for _, pattern := range []string{"../../docs/*.md", "../../*.md"} {
		found, err := filepath.Glob(pattern)
		if err != nil || len(found) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		pages = append(pages, found...)
	}
	return pages
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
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
	options := readPage(t, "../../docs/options.md")
	for _, name := range readListing(t, "variables") {
		if !strings.Contains(options, "`"+name+"`") {
			t.Errorf("docs/options.md does not list %s", name)
		}
	}
}

func TestManualListsPromisedFlags(t *testing.T) {
	manual := readPage(t, "../../docs/commands.md")
	promised := map[string]bool{}
	for _, line := range readListing(t, "flags") {
		promised[strings.TrimSuffix(line, " VALUE")] = true
	}
	for _, c := range commands() {
		for _, f := range c.Flags {
			names := f.Names()
			mention := regexp.MustCompile("`--?(" + strings.Join(names, "|") + ")[ `A-Z[]")
			if promised[c.Name+" -"+names[0]] && !mention.MatchString(manual) {
				t.Errorf("docs/commands.md does not list --%s of %s", names[0], c.Name)
			}
		}
	}
}

var (
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	pageLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// readProse returns a page without its fenced blocks.
func readProse(t *testing.T, path string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(readPage(t, path), "")
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(prose string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		title := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(title, " ", "-"))
	}
	return names
}

func TestManualLinksResolve(t *testing.T) {
	for _, page := range manualPages(t) {
		prose := codeSpan.ReplaceAllString(readProse(t, page), "")
		for _, match := range pageLink.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			_, err := os.Stat(target)
			if err != nil || anchor != "" && !slices.Contains(anchors(readProse(t, target)), anchor) {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), match[1])
			}
		}
	}
}

func TestManualIsListedInReadme(t *testing.T) {
	readme := readPage(t, "../../README.md")
	for _, page := range manualPages(t) {
		path := strings.TrimPrefix(filepath.ToSlash(page), "../../")
		if path != "README.md" && !strings.Contains(readme, "]("+path+")") {
			t.Errorf("README.md does not link to %s", path)
		}
	}
}
