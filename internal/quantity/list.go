package quantity

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// thousands is the shape of a number with its digits in groups of three.
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+|(?:'\d{3})+|(?:\.\d{3}){2,})$`)
	dotted    = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	// padded finds a group such as that of 1,024, which nobody writes as a number of its own.
	padded = regexp.MustCompile(`(?:^|[^\w.])[1-9]\d{0,2}(?:[, ]\d{3})*[, ]0\d\d(?:$|\D)`)
	group  = regexp.MustCompile(`\d+`)
)

// Separators returns the error for a number that has, or may have, its digits in groups.
func Separators(text string) error {
	return fmt.Errorf("%q may have a thousands separator: write a number without commas, points or spaces between its digits, "+
		"as 65536 or 65_536", text)
}

// DottedThousands reports whether text is like 1.000, which is 1 in some countries and
// 1000 in others.
func DottedThousands(text string) bool { return dotted.MatchString(text) }

// Grouped reports whether text has the shape of a number with its digits in groups of three.
func Grouped(text string) bool { return thousands.MatchString(text) }

// Padded reports whether a list holds a number such as 1,024 or 1 000 000.
func Padded(list string) bool { return padded.MatchString(list) }

// SurelyGrouped reports whether text, which could be a list, is one number with its
// digits in groups: it is Padded, or it is 2^k or 3*2^k, as 65,536 is.
func SurelyGrouped(text string) bool {
	if !Grouped(text) {
		return false
	}
	n, _ := strconv.ParseUint(strings.Join(group.FindAllString(text, -1), ""), 10, 64) // too long is all ones
	return Padded(text) || slices.Contains([]uint64{1, 3}, n>>bits.TrailingZeros64(n))
}

// MaybeGrouped reports whether text is as likely one number as a list, as 12,500 is.
// Numbers that are all multiples of 8, or all of 10, are a list: 64,256 and 100,200.
func MaybeGrouped(text string) bool {
	if !Grouped(text) {
		return false
	}
	all := func(multiple int) bool {
		return !slices.ContainsFunc(group.FindAllString(text, -1), func(digits string) bool {
			n, _ := strconv.Atoi(digits) // at most three digits
			return n%multiple != 0
		})
	}
	return SurelyGrouped(text) || !all(8) && !all(10)
}

// CheckRange refuses a range such as 65,536 for a kernel that uses so few dimensions that
// it must be one number. It leaves 1,024 to those that refuse it for any kernel.
// dimensions is 0 if it is not known.
func CheckRange(text string, dimensions int) error {
	list := unbracket(tidy(text))
	sides := group.FindAllString(list, -1)
	suspect := SurelyGrouped(list) || MaybeGrouped(list) && dimensions > 0
	if suspect && !Padded(list) && len(sides) > dimensions {
		return fmt.Errorf("%q may have a thousands separator: write %s for one dimension, or %s for %d",
			list, strings.Join(sides, ""), strings.Join(sides, "x"), len(sides))
	}
	return nil
}

// unbracket removes a pair of brackets from around a list.
func unbracket(list string) string {
	for _, pair := range []string{"()", "[]", "{}"} {
		if strings.HasPrefix(list, pair[:1]) && strings.HasSuffix(list, pair[1:]) {
			return strings.TrimSpace(list[1 : len(list)-1])
		}
	}
	return list
}

var (
	cross = regexp.MustCompile(`[xX×]`)
	// gap is the space between two numbers, as against that before a unit.
	gap = regexp.MustCompile(`\s+[\d.]`)
)

// fields splits a list at the first of the separators that it holds, or else at the
// spaces between numbers. A last comma, as in Python's (1024,), ends nothing.
func fields(list string, separators ...string) []string {
	for _, separator := range separators {
		if strings.Contains(list, separator) {
			return strings.Split(strings.TrimSuffix(list, ","), separator)
		}
	}
	var found []string
	start := 0
	for _, at := range gap.FindAllStringIndex(list, -1) {
		found = append(found, list[start:at[0]])
		start = at[1] - 1
	}
	return append(found, list[start:])
}

// Extent reads the sides of a range or an image, each no less than least: 1024x768,
// 1024,768 or (1024, 768). dims is how many are expected, or 0. It tells whether 0x10
// is 16, or 0 by 10.
func Extent(text string, dims int, least int64) ([]int64, error) {
	list := unbracket(tidy(text))
	if Padded(list) {
		return nil, Separators(list)
	}
	words := fields(list, ",")
	isHex := dims < 2 && strings.HasPrefix(strings.ToLower(list), "0x")
	if cross.MatchString(list) && !strings.Contains(list, ",") && !isHex {
		words = cross.Split(list, -1)
	}
	sides := make([]int64, len(words))
	for i, word := range words {
		side, err := Int(word, least)
		if err != nil {
			return nil, err
		}
		sides[i] = side
	}
	return sides, nil
}

// Percentages reads a list such as 30,70, 30%,70%, 30:70 or 30/70.
func Percentages(text string) ([]float64, error) {
	var shares []float64
	for _, word := range fields(unbracket(tidy(text)), ";", ":", "/", ",") {
		x, err := parse(word, percent)
		if err != nil {
			return nil, err
		}
		share, _ := x.Float64()
		shares = append(shares, share)
	}
	return shares, nil
}
