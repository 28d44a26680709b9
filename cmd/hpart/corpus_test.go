package main

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpart/hpart/internal/explain"
)

var corpusDir = flag.String("corpus", "", "a folder with one unpacked Debian package in each subfolder, for BenchmarkCorpus")

// hashcatFlags are among those that hashcat gives its kernels at run time.
const hashcatFlags = `-DKERNEL_STATIC -DINCLUDE_PATH=. -DXM2S(x)=#x -DM2S(x)=XM2S(x) -DDEVICE_TYPE=4 -DVENDOR_ID=64
	-DLOCAL_MEM_TYPE=1 -DDGST_R0=0 -DDGST_R1=3 -DDGST_R2=2 -DDGST_R3=1 -DDGST_ELEM=4 -DKERN_TYPE=0 -DATTACK_EXEC=11
	-DATTACK_KERN=0 -DFIXED_LOCAL_SIZE=8`

var corpus = []struct{ name, files, flags string }{
	{"darktable", `/kernels/[^/]*\.cl$`, ""},
	{"starpu-examples", `/opencl/.*\.cl$`, ""},
	{"python3-xrt", `/raycing/[^/]*\.cl$`, ""},
	{"piglit", `/cl/program/execute/.*\.cl$`, ""},
	{"hashcat-data", `/(m00000_a0-pure|m00100_a0-pure|m00500-pure|m01800-pure|m03200-pure|amp_a0|markov_le|shared|m01000_a3-optimized|m01400_a3-optimized)\.cl$`, hashcatFlags},
}

// BenchmarkCorpus times hpart compile beside clang -fsyntax-only, as whole
// processes, on real programs, and counts the kernels that can be split, merge or have native code. It fails
// if clang accepts a file that hpart refuses, or refuses what hpart makes of it.
func BenchmarkCorpus(b *testing.B) {
	if *corpusDir == "" {
		b.Skip("no -corpus")
	}
	hpart := filepath.Join(b.TempDir(), "hpart")
	if text, err := exec.Command("go", "build", "-o", hpart, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, text)
	}
	for _, pkg := range corpus {
		b.Run(pkg.name, func(b *testing.B) {
			t := corpusTally{forms: map[string]float64{}}
			wanted := regexp.MustCompile(pkg.files)
			err := filepath.WalkDir(filepath.Join(*corpusDir, pkg.name), func(path string, _ fs.DirEntry, err error) error {
				if wanted.MatchString(path) {
					flags := append(strings.Fields(pkg.flags), "-I", filepath.Dir(path))
					if pkg.flags != "" {
						flags = append(flags, map[bool]string{false: "-DVECT_SIZE=1", true: "-DVECT_SIZE=4"}[strings.Contains(path, "_a3-")])
					}
					t.measure(b, hpart, path, flags)
				}
				return err
			})
			if err != nil || len(t.hpart) == 0 {
				b.Fatalf("no files (%v)", err)
			}
			t.report(b)
		})
	}
}

type corpusTally struct {
	hpart, clang                 []float64 // milliseconds for each file
	kernels, splittable, merging float64
	forms                        map[string]float64 // of native code
}

// fastest runs a command three times, and returns its least time in milliseconds.
func fastest(name string, args ...string) (ms float64, output []byte, err error) {
	var times []float64
	for range 3 {
		start := time.Now()
		if output, err = exec.Command(name, args...).CombinedOutput(); err != nil {
			return 0, output, err
		}
		times = append(times, time.Since(start).Seconds()*1e3)
	}
	return slices.Min(times), output, nil
}

func (t *corpusTally) measure(b *testing.B, hpart, path string, flags []string) {
	syntaxOnly := []string{"-x", "cl", "-cl-std=CL1.2", "-w", "-fsyntax-only"}
	clangTime, _, err := fastest("clang", slices.Concat(syntaxOnly, flags, []string{path})...)
	if err != nil {
		return
	}
	text, err := exec.Command(hpart, slices.Concat([]string{"explain", "--json", path}, flags)...).Output()
	var report explain.Report
	if err != nil || json.Unmarshal(text, &report) != nil {
		b.Errorf("%s is refused: %v", path, err)
	}
	if len(report.Kernels) == 0 {
		return
	}
	out := b.TempDir()
	hpartTime, text, err := fastest(hpart, slices.Concat([]string{"compile", "--emit-cl", "-o", out, path}, flags)...)
	rewritten, _ := filepath.Glob(filepath.Join(out, "*_hpart.cl"))
	if err != nil || len(rewritten) != 1 {
		b.Fatalf("%s: %v: %s", path, err, text)
	}
	if text, err := exec.Command("clang", append(syntaxOnly, rewritten[0])...).CombinedOutput(); err != nil {
		b.Errorf("clang refuses the rewritten %s: %s", path, text)
	}
	t.hpart, t.clang = append(t.hpart, hpartTime), append(t.clang, clangTime)
	for _, k := range report.Kernels {
		t.forms[k.Native.Form]++
		if t.kernels++; !k.Splittable {
			continue
		}
		t.splittable++
		if slices.ContainsFunc(k.Buffers, func(b explain.Buffer) bool { return b.Strategy == "merge" }) {
			t.merging++
		}
	}
}

func (t *corpusTally) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(t.hpart)), "files")
	b.ReportMetric(t.kernels, "kernels")
	b.ReportMetric(t.splittable, "splittable")
	b.ReportMetric(t.merging, "merging")
	b.ReportMetric(t.forms["vector"]+t.forms["scalar"], "native")
	b.ReportMetric(t.forms["vector"], "vectorised")
	for name, times := range map[string][]float64{"hpart": t.hpart, "clang": t.clang} {
		var total float64
		for _, ms := range times {
			total += ms
		}
		slices.Sort(times)
		b.ReportMetric(total, name+"-total-ms")
		b.ReportMetric(times[len(times)/2], name+"-median-ms")
	}
}
