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

// These tests hold the tree to the listings in testdata/surface: what the released manuals
// name and what launchers call. Additions pass, and a release adds them with -update.

var update = flag.Bool("update", false, "add what is new to the listings in testdata/surface")

// promisedWhole matches the Go API of the packages that the manual presents as a whole.
// Of other packages, go.txt lists single names, which are added by hand.
var promisedWhole = regexp.MustCompile(`^\w+ \*?(runtime|runtime/simulate|model/cost|model/partition|training)\.`)

const module = "github.com/hpart/hpart"

func checkSurface(t *testing.T, name string, lines []string, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	path := "testdata/surface/" + name + ".txt"
	if err := surface.Check(path, lines); err != nil {
		t.Fatal(err)
	}
	if !*update {
		return
	}
	if name == "go" {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !promisedWhole.MatchString(line) })
	}
	if err := surface.Extend(path, lines); err != nil {
		t.Fatal(err)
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
}

func TestSurfaceOfFlags(t *testing.T) {
	var lines []string
	for _, c := range commands() {
		if c.Hidden {
			continue
		}
		lines = append(lines, c.Name)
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
		}
	}
	for name := range benchSuites {
		lines = append(lines, "bench "+name)
	}
	checkSurface(t, "flags", lines, nil)
}

// opaqueJSON names the types behind JSON that this package's own types do not show.
var opaqueJSON = map[string]struct{ pkg, name string }{
	"sweep file":      {"internal/sweepfile", "Row"},
	"machine profile": {"model", "Profile"},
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
		command := strings.TrimSuffix(filepath.Base(own[0].CompiledGoFiles[i]), ".go")
		if !strings.HasPrefix(command, "bench") {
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
