package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileComment = regexp.MustCompile(`^/\* (\S+) \*/\n`)
	prompt      = regexp.MustCompile(`(?m)^\$ `)
)

// A tutorialStep is a shell command, and the output that the tutorial shows for it.
type tutorialStep struct{ command, output string }

// readTutorial returns the tutorial's source files, each named by the comment on its
// first line, and the steps of its console blocks.
func readTutorial(t *testing.T) (files map[string]string, steps []tutorialStep) {
	t.Helper()
	files = map[string]string{}
	for _, block := range fencedBlock.FindAllStringSubmatch(readPage(t, "../../docs/tutorial.md"), -1) {
		language, text := block[1], block[2]
		if name := fileComment.FindStringSubmatch(text); name != nil {
			files[name[1]] = text
			continue
		}
		if language != "console" || !strings.HasPrefix(text, "$ ") {
			t.Fatalf("this block is neither a file nor a console:\n%s", text)
		}
		for _, step := range prompt.Split(text, -1)[1:] {
			command, output, _ := strings.Cut(step, "\n")
			steps = append(steps, tutorialStep{command, output})
		}
	}
	return files, steps
}

// shows reports whether the step's listing fits what it printed. In a listing, "..." stands for
// any text within a line or, alone, for any number of lines. Columns may have any width.
func (s tutorialStep) shows(printed string) bool {
	pattern := "^"
	for line := range strings.Lines(s.output) {
		if line == "...\n" {
			pattern += `(?:.*\n)*`
			continue
		}
		words := regexp.QuoteMeta(strings.Join(strings.Fields(line), " "))
		pattern += " *" + strings.NewReplacer(`\.\.\.`, ".*", " ", " +").Replace(words) + `\n`
	}
	return regexp.MustCompile(pattern + "$").MatchString(printed)
}

// TestTutorial follows the tutorial in one shell, on a machine where hpart has never run.
func TestTutorial(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the tutorial is for Linux")
	}
	needTool(t, "cc")
	files, steps := readTutorial(t)
	if len(files) == 0 || len(steps) == 0 {
		t.Fatalf("the tutorial has %d files and %d commands", len(files), len(steps))
	}
	library := t.TempDir()
	if err := buildLibrary("../..", library); err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var script strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "%s\nprintf '\\f'\n", step.command)
	}

	shell := exec.Command("sh", "-ec", script.String())
	shell.Dir = home
	shell.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home,
		"CPATH=" + library, "LIBRARY_PATH=" + library, "LD_LIBRARY_PATH=" + library,
		"HPART_WAIT_FOR_BUILDS=1", // so that no compiler outlives the test
	}
	printed, err := shell.CombinedOutput()
	outputs := strings.Split(string(printed), "\f")
	if err != nil {
		last := len(outputs) - 1
		t.Fatalf("$ %s\n%s%v", steps[last].command, outputs[last], err)
	}
	for i, step := range steps {
		if !step.shows(outputs[i]) {
			t.Errorf("$ %s\n%s\nbut the tutorial shows\n%s", step.command, outputs[i], step.output)
		}
	}
}
