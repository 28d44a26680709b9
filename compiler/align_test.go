package compiler

import "testing"

func TestCastsDecideHowBuffersMustBeAligned(t *testing.T) {
	const header = `
typedef struct __attribute__((aligned(32))) { float x, y; } wide;
typedef struct { float first; float16 rest; } holder;
typedef float __attribute__((aligned(64))) spaced;
void set(global void *p) { ((global wide *)p)->y = 1; }
kernel void k(global float *a, global float *b, local float *tile) {`
	for body, want := range map[string][2]int64{
		"a[0] = b[0];":                                                    {0, 0},
		"((global int *)a)[0] = 1;":                                       {0, 0},
		"((local wide *)tile)->x = 1;":                                    {0, 0},
		"global wide *none = 0;":                                          {0, 0},
		"((global wide *)a)->x = 1;":                                      {32, 0},
		"((global holder *)&b[16])->first++;":                             {0, 64},
		"((global float8 *)(a + 8))->s1 = 1;":                             {32, 0},
		"*(global spaced *)b = 1;":                                        {0, 64},
		"global spaced *p = b; *p = 1;":                                   {64, 64},
		"set(a);":                                                         {32, 32},
		"a = b; ((global wide *)a)->x = 1;":                               {32, 32},
		"((global wide *)(ulong)a)->x = 1;":                               {32, 32},
		"(*(global wide **)&a)->x = 1;":                                   {32, 32},
		"union { global float *f; global wide *w; } u = {a}; u.w->x = 1;": {32, 32},
	} {
		result, err := CompileSource("k.cl", []byte(header+body+"}"), Options{})
		if err != nil {
			t.Fatal(err)
		}
		params := result.Program.Kernel("k").Params
		if got := [2]int64{params[0].CastAlign, params[1].CastAlign}; got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}
