package explain

import (
	"testing"

	"github.com/hpart/hpart/compiler"
)

func TestIndicesThatEveryGroupRepeats(t *testing.T) {
	for body, want := range map[string]string{
		"atomic_inc(&x[get_local_id(0)]);":                                         "partials",
		"if (get_local_id(0) == 0) atomic_inc(x);":                                 "partials",
		"atomic_inc(x + get_global_id(0) % 16);":                                   "partials",
		"for (int i = get_local_id(0); i < 256; i += get_local_size(0)) x[i] = 2;": "merge",
		"x[get_local_id(0)] = x[get_global_id(0) + 256];":                          "merge",
		"if (x[get_global_id(0) + 1]) x[0] = 1;":                                   "merge",
		"if (get_local_id(0) == 0) x[get_group_id(0)] = 1;":                        "direct",
		"x[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 1;":            "direct",
		"x[0] = x[1] + 1;": "direct",
		"if (sin((float)get_global_id(0)) > 0.9f) x[0] = 1;":     "merge",
		"if (get_global_id(0) == 0) x[0] = 1;":                   "direct",
		"int i = get_global_id(0); x[i / 16 * 32 + i % 16] = 1;": "direct",
	} {
		result, err := compiler.CompileSource("k.cl", []byte("kernel void k(global int *x) { "+body+" }"), compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		account, err := Explain(result.Program.Kernels[0], nil)
		if err != nil {
			t.Fatal(err)
		}
		if account.Buffers[0].Strategy != want {
			t.Errorf("%s: got %+v, want %s", body, account.Buffers, want)
		}
	}
}
