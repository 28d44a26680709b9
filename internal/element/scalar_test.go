package element

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, test := range []struct{ scalar, text, want string }{
		{"char", "-128", "-128"}, {"char", "128", "out of range"}, {"char", "0xff", "-1"},
		{"uint", "010", "10"}, {"uint", "-1", "out of range"}, {"int", "1.5", "not a valid int"},
		{"int", "1e6", "1000000"}, {"uint", "4Ku", "4096"}, {"short", "32K", "out of range"}, {"float", "25%", "0.25"},
		{"ulong", "18446744073709551615", "18446744073709551615"}, {"short", "0x10000", "out of range"},
		{"float", "0.1f", "0.1"}, {"float", "1e39", "out of range"}, {"float", "-inf", "-Inf"}, {"float", "", "not a valid"},
		{"double", "0x1p-2", "0.25"}, {"double", "nan", "NaN"},
		{"half", "0.1", "0.099975586"}, {"half", "65504", "65504"}, {"half", "70000", "out of range"},
	} {
		s := scalars[test.scalar]
		b := make([]byte, s.Size)
		if err := s.Parse(b, test.text); err != nil {
			if !strings.Contains(err.Error(), test.want) || !strings.Contains(test.want, " ") {
				t.Errorf("%s %q: %v, want %s", s, test.text, err, test.want)
			}
		} else if got := s.Format(b); got != test.want {
			t.Errorf("%s %q: got %s, want %s", s, test.text, got, test.want)
		}
	}
}
