package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// This file builds the formulas that the parser puts together. As in C, a condition is
// a number, which is true unless it is 0.

func constant(value any) formula { return func(scope) (any, error) { return value, nil } }

var errUnknownName = errors.New("unknown name")

func variable(name string) formula {
	return func(s scope) (any, error) {
		value, known := s[name]
		switch {
		case known:
			return value, nil
		case name == "true" || name == "false":
			return truth(name == "true"), nil
		}
		return nil, fmt.Errorf("%w %s", errUnknownName, name)
	}
}

// bracketed gives a list of one member as that member, so that brackets also group.
func bracketed(list formula) formula {
	return func(s scope) (any, error) {
		value, err := list(s)
		if members := flatten(value); err == nil && len(members) == 1 {
			return members[0], nil
		}
		return value, err
	}
}

func truth(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func choose(condition, then, otherwise formula) formula {
	holds := operate("!=", condition, constant(0))
	return func(s scope) (any, error) {
		value, err := holds(s)
		switch {
		case err != nil:
			return nil, err
		case value == 1:
			return then(s)
		}
		return otherwise(s)
	}
}

func operate(operator string, left, right formula) formula {
	switch operator {
	case "&&", "and":
		return choose(left, operate("!=", right, constant(0)), constant(0))
	case "||", "or":
		return choose(left, constant(1), operate("!=", right, constant(0)))
	}
	return func(s scope) (any, error) {
		x, leftErr := left(s)
		y, rightErr := right(s)
		if err := cmp.Or(leftErr, rightErr); err != nil {
			return nil, err
		}
		return apply(operator, x, y)
	}
}

// apply keeps sums and products of integers exact. Quotients and powers are floats.
func apply(operator string, x, y any) (any, error) {
	f, leftOK := asFloat(x)
	g, rightOK := asFloat(y)
	if !leftOK || !rightOK {
		return nil, fmt.Errorf("%s takes numbers", operator)
	}
	switch operator {
	case "/":
		return f / g, nil
	case "^":
		return math.Pow(f, g), nil
	case "<<":
		return f * math.Pow(2, g), nil
	case ">>":
		return math.Floor(f / math.Pow(2, g)), nil
	case "%":
		return remainder(x, y)
	}
	m, leftOK := x.(int)
	n, rightOK := y.(int)
	if leftOK && rightOK {
		return arithmetic(operator, m, n), nil
	}
	return arithmetic(operator, f, g), nil
}

func remainder(x, y any) (any, error) {
	m, leftOK := asInt(x)
	n, rightOK := asInt(y)
	if !leftOK || !rightOK || n == 0 {
		return nil, fmt.Errorf("%v %% %v has no value: %% takes whole numbers, and not 0 on its right", x, y)
	}
	return m % n, nil
}

func arithmetic[T int | float64](operator string, x, y T) any {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*", "×":
		return x * y
	case "==":
		return truth(x == y)
	case "!=":
		return truth(x != y)
	case "<":
		return truth(x < y)
	case "<=":
		return truth(x <= y)
	case ">":
		return truth(x > y)
	default:
		return truth(x >= y)
	}
}
