package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hpart/hpart/features"
	"github.com/hpart/hpart/internal/network"
)

// smallHead returns a head of one component, whose network has the given output everywhere.
func smallHead(output float32) *network.Head {
	zeros := func(n int) []float32 { return make([]float32, n) }
	last := network.Layer{Weights: zeros(NumFactors), Bias: zeros(NumFactors)}
	for i := range last.Bias {
		last.Bias[i] = output
	}
	return &network.Head{
		Projection: network.Projection{
			Low: zeros(numInputs), High: zeros(numInputs), Mean: zeros(numInputs), Scale: zeros(numInputs),
			Components: network.Layer{Weights: zeros(numInputs), Bias: zeros(1)},
		},
		Networks: []network.Network{{{Weights: zeros(1), Bias: zeros(1)}, last}},
	}
}

// encoded returns a model file, which need not be valid.
func encoded(t *testing.T, seed uint64, change func(*Parameters)) []byte {
	t.Helper()
	m := Model{parameters: Parameters{Origin: Origin{Seed: seed}, Prior: NominalPrior(), Head: smallHead(0.5)}}
	if change != nil {
		change(&m.parameters)
	}
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFileRoundTrip(t *testing.T) {
	data := encoded(t, 1, nil)
	v := streaming(1<<20, 8, features.Ordinary)
	want := nominal().Predict(v, server).Devices[1].Seconds(1) * math.Exp(0.5)
	edited := "\ufeff" + strings.ReplaceAll(string(data), ",", ",\r\n  ")
	for _, data := range [][]byte{data, []byte(edited)} {
		m, err := Decode("m.json", data)
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Predict(v, server).Devices[1].Seconds(1); math.Abs(got/want-1) > 1e-9 {
			t.Errorf("predicts %g, want %g", got, want)
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	good := encoded(t, 1, nil)
	replace := func(old, with string) []byte { return bytes.Replace(good, []byte(old), []byte(with), 1) }
	for _, test := range []struct {
		data []byte
		want string
	}{
		{nil, "empty"},
		{good[:len(good)/2], "truncated"},
		{[]byte("\x7fELF\x00"), "not an hpart model"},
		{[]byte(`{"hpart_sweep":1}`), "not an hpart model"},
		{replace(fmt.Sprintf(`"version":%d`, formatVersion), `"version":99`), "format version 99"},
		{replace(fmt.Sprintf(`"feature_version":%d`, features.Version), `"feature_version":99`), "feature version 99"},
		{replace(`"version":2,"feature_version":3`, `"version":1,"feature_version":2`), "inputs"},
		{encoded(t, 1, func(p *Parameters) { p.Prior[poolSeconds] = 0 }), "native.pool_seconds"},
		{replace("0.5,0.5", "0.5,0.6"), "checksum"},
		{replace("0.5,0.5", "0.5,NaN"), "damaged"},
		{encoded(t, 1, func(p *Parameters) { p.Prior[mergeRate] = 0 }), "host.merge_rate"},
		{encoded(t, 1, func(p *Parameters) { p.Head.Networks = nil }), "no network"},
		{encoded(t, 1, func(p *Parameters) { p.Head.Networks[0] = p.Head.Networks[0][:1] }), "outputs"},
		{encoded(t, 1, func(p *Parameters) { p.Head.Networks[0][1].Weights = nil }), "0 weights"},
		{encoded(t, 1, func(p *Parameters) { p.Head.Projection.Mean = nil }), "scaling"},
	} {
		_, err := Decode("m.json", test.data)
		if err == nil || !strings.HasPrefix(err.Error(), "m.json: ") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want the file's name and %q", err, test.want)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestLookupOrder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(name, dir)
	}
	t.Setenv("HPART_MODEL", "")
	write := func(path string, data []byte) string {
		t.Helper()
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	expect := func(path string, compiled []byte, seed uint64) {
		t.Helper()
		if m, err := Find(path, compiled); err != nil || m.Origin().Seed != seed {
			t.Fatalf("want the model with seed %d, got %+v, %v", seed, m, err)
		}
	}
	installed, err := InstalledPath()
	if err != nil {
		t.Fatal(err)
	}
	compiled := encoded(t, 101, nil)
	expect("", nil, Default().Origin().Seed)
	expect("", compiled, 101)
	write(filepath.Join(filepath.Dir(installed), "model.json"), read(t, "testdata/v1.json"))
	if m, err := Find("", compiled); err != nil || filepath.Base(m.source) != "model.json" {
		t.Fatalf("want the model that an earlier release installed, got %+v, %v", m, err)
	}
	write(installed, encoded(t, 102, nil))
	expect("", compiled, 102)
	write(installed, compiled[:100])
	if _, err := Find("", compiled); err == nil || !strings.Contains(err.Error(), installed) {
		t.Errorf("a damaged installed model gives %v", err)
	}
	t.Setenv("HPART_MODEL", write(filepath.Join(dir, "a b.json"), encoded(t, 103, nil)))
	expect("", compiled, 103)
	expect(write(filepath.Join(dir, "own.json"), encoded(t, 104, nil)), compiled, 104)
}

// A model's numbers mean something only under the formulas that it was trained
// with. New formulas need a new formatVersion, and these times must still hold.
func TestStoredModelPredictsAsItDid(t *testing.T) {
	for _, test := range []struct {
		file string
		cpu  Device
		want string
	}{
		{"testdata/v1.json", serverCPU, "0.002096 0.001632 0.001285"},
		{"testdata/v2.json", serverCPU, "0.002104 0.001657 0.00139"},
		{"testdata/v2.json", nativeCPU, "0.0003443 0.0008681 0.00136"},
	} {
		f := load(t, test.file).Predict(streaming(1<<22, 40, features.Ordinary), []Device{test.cpu, serverGPU})
		got := fmt.Sprintf("%.4g %.4g %.4g", f.Seconds([]float64{1, 0}), f.Seconds([]float64{0.5, 0.5}), f.Seconds([]float64{0, 1}))
		if got != test.want {
			t.Errorf("%s predicts %s with %d lanes, want %s", test.file, got, test.cpu.Lanes, test.want)
		}
	}
}

func TestVersion1TakesNativeCodeFromTheDefault(t *testing.T) {
	old, prior := load(t, "testdata/v1.json"), &Model{parameters: Parameters{Prior: Default().parameters.Prior}}
	devices := []Device{nativeCPU, serverGPU}
	for _, v := range []*features.Vector{streaming(1<<10, 2, features.Ordinary), streaming(1<<22, 400, features.Pinned)} {
		if got, want := old.Predict(v, devices).Devices[0], prior.Predict(v, devices).Devices[0]; got != want {
			t.Errorf("native code is priced as %+v, want %+v", got, want)
		}
	}
	data, err := old.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if again, err := Decode("testdata/v1.json", data); err != nil || !reflect.DeepEqual(again, old) {
		t.Errorf("the migrated model changes when it is stored: %v", err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func load(t *testing.T, path string) *Model {
	t.Helper()
	m, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAModelOpensAsJSONToolsSaveIt(t *testing.T) {
	var old file
	var p Parameters
	err := errors.Join(json.Unmarshal(read(t, "testdata/v1.json"), &old), json.Unmarshal(old.Parameters, &p))
	if err != nil {
		t.Fatal(err)
	}
	// The fixture's checksum is not of the spelling that Encode has.
	spelt, err := json.Marshal(p)
	if err != nil || bytes.Contains(spelt, []byte("native.")) {
		t.Fatalf("version 1 is not spelt as it was: %v", err)
	}
	old.Checksum = crc32.ChecksumIEEE(spelt)
	version1, err := json.Marshal(old)
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{defaultFile, version1} {
		var generic any // marshals with its keys sorted
		if err := json.Unmarshal(data, &generic); err != nil {
			t.Fatal(err)
		}
		sorted, err := json.MarshalIndent(generic, "", "\t")
		if err == nil {
			_, err = Decode("sorted", sorted)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestADeviceTypeInAnyCase(t *testing.T) {
	var d Device
	if err := json.Unmarshal([]byte(`{"type": "CPU "}`), &d); err != nil || d.Type != CPU {
		t.Errorf("got %q, %v", d.Type, err)
	}
}
