package quantity

import (
	"fmt"
	"strings"
	"testing"
)

// check holds each text to its value, or after "!" to a part of its error.
func check[T any](t *testing.T, read func(string) (T, error), cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		value, err := read(text)
		cause, refused := strings.CutPrefix(want, "!")
		if refused && (err == nil || !strings.Contains(err.Error(), cause)) || !refused && (err != nil || fmt.Sprint(value) != want) {
			t.Errorf("%q gives %v, %v; want %s", text, value, err, want)
		}
	}
}

func TestInt(t *testing.T) {
	check(t, func(text string) (int64, error) { return Int(text, 1) }, map[string]string{
		"1024": "1024", " +010 ": "10", "1_000": "1000", "0xff": "255", "0x1e5": "485", "1e6": "1000000", "2.5E3": "2500",
		"1M": "1048576", "4 k": "4096", "1.5Ki": "1536", "2^20": "1048576", "64.0": "64", "9007199254740993": "9007199254740993",
		"1.5": "!whole number", "": "!whole number", "1m": "!whole number", "4KiB": "!whole number", "200%": "!whole number",
		"0": "!less than 1", "\u22121": "!less than 1", "1e19": "!out of range", "1e99999999999999999999": "!out of range",
		"1,024": "!thousands", "1 000": "!thousands", "1\u202f000": "!thousands", "1.000": "!thousands", "1.000.000": "!thousands",
	})
}

func TestBytes(t *testing.T) {
	check(t, func(text string) (int64, error) { return Bytes(text, 1) }, map[string]string{
		"4096": "4096", "4G": "4294967296", "4GiB": "4294967296", "4 gib": "4294967296", "4GB": "4000000000", "1kB": "1000",
		"0.1KiB": "102", "1.5": "!whole number of bytes", "4Gb": "!a size such as", "lots": "!a size such as",
	})
}

func TestFloat(t *testing.T) {
	check(t, Float, map[string]string{
		"1e-3": "0.001", ".5": "0.5", "-2.": "-2", "0.1%": "0.001", "1K": "1024", "0,5": "!not a number", "nan": "!not a number", "1e399": "!out of range",
	})
}

func TestDuration(t *testing.T) {
	check(t, Duration, map[string]string{
		"60": "1m0s", "0.5": "500ms", "250ms": "250ms", "5 min": "5m0s", "1m30s": "1m30s", "1h 30m": "1h30m0s", "1e3µs": "1ms", "-1s": "-1s",
		"": "!a time such as", "5M": "!a time such as", "1m30": "!a time such as", "1:30": "!a time such as", "1,5s": "!a time such as",
		"1e12h": "!out of range",
	})
}

func TestSwitch(t *testing.T) {
	check(t, Switch, map[string]string{"1": "true", "On": "true", "yes": "true", "0": "false", "OFF ": "false", "False": "false", "2": "!neither"})
}

func TestExtent(t *testing.T) {
	check(t, func(text string) ([]int64, error) { return Extent(text, 0, 1) }, map[string]string{
		"1024x768": "[1024 768]", "1024 × 768": "[1024 768]", "4X4x4": "[4 4 4]", "512,512": "[512 512]", "(1K, 1e3)": "[1024 1000]",
		"(64,)": "[64]", "64 32": "[64 32]", "1 M": "[1048576]", "0x400": "[1024]", "0x10,0x20": "[16 32]", "10x10": "[10 10]",
		"1,024": "!thousands", "1,024x768": "!thousands", "768x1,024": "!whole number", "1,048,576": "!thousands", "8,,8": "!whole number", "8x": "!whole number",
	})
	check(t, func(text string) ([]int64, error) { return Extent(text, 2, 0) }, map[string]string{"0x10": "[0 10]"})
}

func TestPercentages(t *testing.T) {
	check(t, Percentages, map[string]string{
		"30,70": "[30 70]", "30%,70%": "[30 70]", "30 %, 70 %": "[30 70]", "30 70": "[30 70]", "30:70": "[30 70]", "12.5/87.5": "[12.5 87.5]",
		"[0, 100]": "[0 100]", "33,3;66,7": "!not a percentage", "half": "!not a percentage",
	})
}

func TestListsThatMayBeOneNumber(t *testing.T) {
	grouping := func(text string) (string, error) { return fmt.Sprint(SurelyGrouped(text), MaybeGrouped(text)), nil }
	check(t, grouping, map[string]string{
		"65,536": "true true", "16,384": "true true", "24 576": "true true", "100,000": "true true",
		"12,500": "false true", "1,234,567": "false true",
		"64,256": "false false", "64,512": "false false", "100,200,500": "false false", "1024,768": "false false", "65, 536": "false false",
	})
}
