package lower

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

// conversion matches one of OpenCL's: its flags and sizes, lanes, length and letter.
var conversion = regexp.MustCompile(`^%([-+ #0]*\d{0,4}(?:\.\d{0,4})?)(?:v(\d+))?(hh|hl|h|ll|l|z)?([diouxXfFeEgGaAcsp%])`)

// printf becomes one call of C's, with a conversion for each lane of a vector.
func (l *lowering) printf(c *types.Call) []*ir.Value {
	l.at(c)
	rest, args := l.text(c.Args[0]), c.Args[1:]
	var format strings.Builder
	var values []*ir.Value
	for {
		plain, _, found := strings.Cut(rest, "%")
		format.WriteString(plain)
		if !found {
			break
		}
		match := conversion.FindStringSubmatch(rest[len(plain):])
		if match == nil || match[4] != "%" && len(args) == 0 {
			l.refuse("printf's format does not fit its arguments")
		}
		rest = rest[len(plain)+len(match[0]):]
		if match[4] == "%" {
			format.WriteString("%%")
			continue
		}
		spelled, printed := l.printed(match, args[0])
		format.WriteString(spelled)
		values, args = append(values, printed...), args[1:]
	}
	for _, unused := range args {
		l.discard(unused)
	}
	l.emit(ir.Print, values...).Name = format.String()
	return []*ir.Value{l.Int(ir.I32, 0)}
}

// printed returns C's format and arguments for one conversion.
func (l *lowering) printed(match []string, arg types.Expr) (string, []*ir.Value) {
	flags, length, letter := match[1], match[3], match[4]
	if letter == "s" {
		return strings.ReplaceAll(fmt.Sprintf("%"+flags+"s", l.text(arg)), "%", "%%"), nil
	}
	t := arg.Type().Scalar()
	lanes, _ := strconv.Atoi(match[2])
	isFloat := strings.Contains("fFeEgGaA", letter)
	if max(lanes, 1) != arg.Type().Lanes() || isFloat != t.IsFloat() || t.IsRecord() {
		l.refuse("printf's format does not fit its arguments")
	}
	passed := types.Basic(types.Int)
	switch {
	case isFloat:
		passed, length = types.Basic(types.Double), ""
	case letter == "p":
		passed, flags, length, letter = types.Basic(types.ULong), "#"+flags, "l", "x"
	case (length == "l" || length == "ll" || length == "z") && letter != "c":
		passed, length = types.Basic(types.ULong), "l"
	case length == "hl" || letter == "c":
		length = ""
	}
	values := l.value(arg)
	spelled := make([]string, len(values))
	printed := make([]*ir.Value, len(values))
	for i, v := range values {
		spelled[i], printed[i] = "%"+flags+length+letter, l.convert(v, t, passed)
	}
	return strings.Join(spelled, ","), printed
}

// text returns the constant string that a pointer leads to.
func (l *lowering) text(pointer types.Expr) string {
	base, offset := l.scalar(pointer).SplitConstant()
	if base.Op != ir.Address || offset < 0 || offset >= int64(len(base.Object.Data)) {
		l.refuse("printf is given a string that is chosen as the kernel runs")
	}
	text, _, _ := strings.Cut(string(base.Object.Data[offset:]), "\x00")
	return text
}
