package library

import (
	"path"
	"strings"
	"testing"

	"github.com/hpart/hpart/compiler/internal/types"
)

// everyUnit returns each file with every type that it serves.
func everyUnit() map[unit]bool {
	units := map[unit]bool{}
	for _, files := range definers() {
		for _, file := range files {
			kinds, generic := served[path.Dir(file)]
			if !generic {
				units[unit{file: file}] = true
			}
			for _, kind := range kinds {
				units[unit{file: file, kind: kind}] = true
			}
		}
	}
	return units
}

// The library must have every builtin that it calls itself.
func TestClosed(t *testing.T) {
	for u := range everyUnit() {
		for _, fn := range u.check().Funcs {
			for _, call := range fn.Calls {
				b := call.Builtin
				if b == nil || b.Class == types.ClassAsType || b.Class == types.ClassConvert {
					continue
				}
				var whole, lanes []*types.Type
				for _, arg := range call.Args {
					whole = append(whole, arg.Type())
					lanes = append(lanes, arg.Type().Scalar())
				}
				if Find(b.Name, whole) == nil && Find(b.Name, lanes) == nil {
					t.Errorf("%s calls %s%v, which is missing", fn.Name, b.Name, whole)
				}
			}
		}
	}
}

func TestFind(t *testing.T) {
	float, double, integer := types.Basic(types.Float), types.Basic(types.Double), types.Basic(types.Int)
	float3 := &types.Type{Kind: types.Vector, Elem: float, Len: 3}
	toGlobalInt := &types.Type{Kind: types.Pointer, Elem: &types.Type{Kind: types.Int, Space: types.Global}}
	for _, c := range []struct {
		name   string
		args   []*types.Type
		result string // "" if there is no such overload
	}{
		{"exp", []*types.Type{double}, "double"},
		{"erf", []*types.Type{float}, "float"},
		{"erf", []*types.Type{double}, "double"},
		{"exp", []*types.Type{float3}, ""},
		{"exp", []*types.Type{integer}, ""},
		{"abs", []*types.Type{integer}, "uint"},
		{"min", []*types.Type{float, double}, ""},
		{"dot", []*types.Type{float3, float3}, "float"},
		{"frexp", []*types.Type{float, toGlobalInt}, "float"},
		{"to_half_rtz", []*types.Type{double}, "ushort"},
		{"convert_uchar_sat_rte", []*types.Type{float}, "uchar"},
		{"convert_half_rtp", []*types.Type{integer}, "half"},
		{"convert_uchar4_sat", []*types.Type{float3}, ""},
		{"get_work_dim", nil, ""},
	} {
		got := ""
		if fn := Find(c.name, c.args); fn != nil {
			got = fn.Result.String()
		}
		if got != c.result {
			t.Errorf("%s%v gives %q, want %q", c.name, c.args, got, c.result)
		}
	}
}

func TestEveryConversion(t *testing.T) {
	kinds := strings.Fields("char uchar short ushort int uint long ulong half float double")
	for from := types.Char; from <= types.Double; from++ {
		for _, to := range kinds {
			for _, suffix := range []string{"_rtn", "_sat"} {
				found := Find("convert_"+to+suffix, []*types.Type{types.Basic(from)}) != nil
				if found != (from != types.Half) {
					t.Errorf("convert_%s%s(%s): found is %v", to, suffix, types.Basic(from), found)
				}
			}
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for b.Loop() {
		unit{file: "cl/real/pow.cl", kind: types.Double}.check()
	}
}
