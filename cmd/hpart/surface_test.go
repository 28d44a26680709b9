package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/urfave/cli/v2"
	"golang.org/x/tools/go/packages"

	"github.com/hpart/hpart/cmd/internal/surface"
)

// These tests hold what has been released to the listings in testdata/surface.

var update = flag.Bool("update", false, "add what is new to the listings in testdata/surface")

const module = "github.com/hpart/hpart"

func checkSurface(t *testing.T, name string, lines []string, err error) {
	t.Helper()
	if err == nil {
		err = surface.Check("testdata/surface/"+name+".txt", lines, *update)
	}
	if err != nil {
		t.Error(err)
	}
}

func needTool(t *testing.T, name string) {
	t.Helper()
	if present, err := need("need:"+name, false); err != nil {
		t.Fatal(err)
	} else if !present {
		t.Skipf("%s is missing", name)
	}
}

var loadModule = sync.OnceValues(func() ([]*packages.Package, error) {
	return packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes}, module+"/...")
})

func modulePackages(t *testing.T) []*packages.Package {
	t.Helper()
	all, err := loadModule()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range all {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
	}
	return all
}

func TestSurfaceOfGo(t *testing.T) {
	var all []*types.Package
	for _, p := range modulePackages(t) {
		all = append(all, p.Types)
	}
	checkSurface(t, "go", surface.Go(module, all, "runtime"), nil)
}

func TestSurfaceOfC(t *testing.T) {
	if runtime.GOOS != "linux" || strconv.IntSize != 64 {
		t.Skip("the listing is for 64-bit Linux")
	}
	needTool(t, "gcc")
	lines, err := surface.Header("../libhpart/hpart.h", t.TempDir())
	checkSurface(t, "c", lines, err)
}

func TestSurfaceOfPython(t *testing.T) {
	needTool(t, "python3")
	list := exec.Command("python3", "testdata/surface/python.py", "../../packaging/python/hpart")
	list.Stderr = os.Stderr
	text, err := list.Output()
	checkSurface(t, "python", strings.Split(strings.TrimSpace(string(text)), "\n"), err)
}

func TestSurfaceOfVariables(t *testing.T) {
	var files []string
	for _, p := range modulePackages(t) {
		if !strings.HasPrefix(p.PkgPath, module+"/examples") && !strings.Contains(p.PkgPath, "/conformance") {
			files = append(files, p.GoFiles...)
		}
	}
	names, err := surface.Variables(files)
	checkSurface(t, "variables", names, err)
	manual := readManual(t)
	for _, name := range names {
		if !strings.Contains(manual, "`"+name) {
			t.Errorf("docs/cli.md does not list %s", name)
		}
	}
}

func readManual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSurfaceOfFlags(t *testing.T) {
	sections := strings.Split(readManual(t), "\n## ")
	section := func(title string) string {
		if i := slices.IndexFunc(sections, func(s string) bool { return strings.HasPrefix(s, title) }); i >= 0 {
			return sections[i]
		}
		return ""
	}
	var lines []string
	for _, c := range commands() {
		if c.Hidden {
			continue
		}
		lines = append(lines, c.Name)
		manual := section(c.Name) + section("Rules for all commands")
		for _, f := range c.Flags {
			if visible, ok := f.(cli.VisibleFlag); ok && !visible.IsVisible() {
				continue
			}
			operand := ""
			if f, ok := f.(cli.DocGenerationFlag); !ok || f.TakesValue() {
				operand = " VALUE"
			}
			for _, name := range f.Names() {
				lines = append(lines, c.Name+" -"+name+operand) // one dash serves for any flag
			}
			if !regexp.MustCompile("`--?(" + strings.Join(f.Names(), "|") + ")[ `A-Z[]").MatchString(manual) {
				t.Errorf("docs/cli.md does not list --%s under %s", f.Names()[0], c.Name)
			}
		}
	}
	for name := range benchSuites {
		lines = append(lines, "bench "+name)
	}
	checkSurface(t, "flags", lines, nil)
}

// opaqueJSON names the types behind JSON that this package's own types do not show.
var opaqueJSON = map[string]struct{ pkg, name string }{
	"bench":            {"training/bench/internal/launches", "Result"},
	"bench programs":   {"training/bench/internal/programs", "Result"},
	"bench adaptation": {"training/bench/internal/adaptive", "Adaptation"},
	"bench subsets":    {"training/bench/internal/adaptive", "Subsets"},
	"sweep file":       {"training/internal/sweep", "Row"},
	"machine profile":  {"model", "Profile"},
	"artifact":         {"compiler/artifact", "Program"},
	"artifact access":  {"compiler/artifact", "Access"},
}

func TestSurfaceOfJSON(t *testing.T) {
	all := modulePackages(t)
	var lines []string
	for title, root := range opaqueJSON {
		i := slices.IndexFunc(all, func(p *packages.Package) bool { return p.PkgPath == module+"/"+root.pkg })
		if i < 0 || all[i].Types.Scope().Lookup(root.name) == nil {
			t.Fatalf("there is no type %s in %s", root.name, root.pkg)
		}
		lines = append(lines, surface.JSON(title+": ", all[i].Types.Scope().Lookup(root.name).Type())...)
	}
	own, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, ".")
	if err != nil || len(own[0].Errors) > 0 {
		t.Fatal(err, own)
	}
	for i, file := range own[0].Syntax {
		// A command's file has its name.
		if command := strings.TrimSuffix(filepath.Base(own[0].CompiledGoFiles[i]), ".go"); !strings.HasPrefix(command, "bench") {
			lines = append(lines, printedJSON(command+": ", file, own[0].TypesInfo)...)
		}
	}
	checkSurface(t, "json", lines, nil)
}

// printedJSON lists the keys of whatever a file passes to printJSON.
func printedJSON(title string, file *ast.File, info *types.Info) (lines []string) {
	for node := range ast.Preorder(file) {
		call, ok := node.(*ast.CallExpr)
		if !ok || types.ExprString(call.Fun) != "printJSON" {
			continue
		}
		literal, ok := call.Args[1].(*ast.CompositeLit)
		if _, isMap := info.TypeOf(call.Args[1]).(*types.Map); !ok || !isMap {
			lines = append(lines, surface.JSON(title, info.TypeOf(call.Args[1]))...)
			continue
		}
		for _, element := range literal.Elts {
			pair := element.(*ast.KeyValueExpr)
			path := fmt.Sprint(title, ".", constant.StringVal(info.Types[pair.Key].Value))
			lines = append(lines, surface.JSON(path, info.TypeOf(pair.Value))...)
		}
	}
	return lines
}
