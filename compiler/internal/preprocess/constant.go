package preprocess

// A standard constant stays in the text for the device to expand. Where its
// spelling matters, after # or beside ##, it is replaced here.

import (
	"math"
	"strconv"
	"strings"
)

var mathConstants = map[string]float64{
	"M_E": math.E, "M_LOG2E": math.Log2E, "M_LOG10E": math.Log10E, "M_LN2": math.Ln2, "M_LN10": math.Ln10,
	"M_PI": math.Pi, "M_PI_2": math.Pi / 2, "M_PI_4": math.Pi / 4, "M_1_PI": 1 / math.Pi, "M_2_PI": 2 / math.Pi,
	"M_2_SQRTPI": 2 / math.SqrtPi, "M_SQRT2": math.Sqrt2, "M_SQRT1_2": 1 / math.Sqrt2,
}

var floatLimits = map[string]string{
	"FLT_MAX": "0x1.fffffep127f", "MAXFLOAT": "0x1.fffffep127f", "FLT_MIN": "0x1.0p-126f", "FLT_EPSILON": "0x1.0p-23f",
	"DBL_MAX": "0x1.fffffffffffffp1023", "DBL_MIN": "0x1.0p-1022", "DBL_EPSILON": "0x1.0p-52",
}

// spelling returns the text of t or, if a device's preprocessor would have expanded
// it by now, the text of its value.
func (p *preprocessor) spelling(t pptoken) string {
	s := &p.symbols.all[t.sym]
	if t.flags&overdue == 0 || s.macro == nil || s.macro.kind != constant {
		return s.text
	}
	if len(s.macro.body) > 0 {
		return p.spell(s.macro.body, spellAsWritten)
	}
	stem, single := strings.CutSuffix(s.text, "_F")
	switch value, ok := mathConstants[stem]; {
	case ok && single:
		return strconv.FormatFloat(value, 'f', -1, 64) + "f"
	case ok:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case floatLimits[s.text] != "":
		return floatLimits[s.text]
	}
	return s.text
}
