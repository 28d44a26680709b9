package cmdline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hpart/hpart/internal/buildoption"
	"github.com/hpart/hpart/internal/quantity"
)

// BuildOption is the name of the flag that receives each word such as -cl-mad-enable or -O3.
const BuildOption = "build-option"

// ProgramOperands is the ArgsUsage of a command that runs a program. All that follows
// the program's name is its own, flags too.
const ProgramOperands = "[--] PROGRAM [ARG...]"

// glued lists the flags whose value may follow the name directly, as in gcc.
var glued = []string{"D", "U", "I", "MF", "MT", "MQ"}

// arrange rewrites a command's arguments into the only form that the library
// reads: the command, then every flag as --name=value, then the operands.
//
//	k.cl -DN=4 -I inc -cl-mad-enable
//	compile --D=N=4 --I=inc --build-option=-cl-mad-enable -- k.cl
func arrange(command *cli.Command, args []string) ([]string, error) {
	takesValue, declared := map[string]bool{}, map[string]cli.Flag{}
	for _, flag := range command.Flags {
		documented, ok := flag.(cli.DocGenerationFlag)
		for _, name := range flag.Names() {
			takesValue[name] = ok && documented.TakesValue()
			declared[name] = flag
		}
	}

	flags, operands := []string{command.Name}, []string{"--"}
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "--" {
			operands = append(operands, args[i+1:]...)
			break
		}
		isOperand := len(word) < 2 || word[0] != '-'
		if isOperand && command.ArgsUsage == ProgramOperands {
			operands = append(operands, args[i:]...)
			break
		}
		if isOperand {
			operands = append(operands, word)
			continue
		}
		name, value, hasValue := splitFlag(word, takesValue)
		wantsValue, known := takesValue[name]
		switch {
		case name == "help" || name == "h":
			return []string{command.Name, "--help"}, nil
		case !known:
			return nil, Misusef("unknown flag %s", word)
		case hasValue:
		case !wantsValue:
			value = "on"
		case i+1 == len(args):
			return nil, Misusef("%s needs a value", word)
		default:
			i++
			value = args[i]
		}
		value, err := canonical(declared[name], value)
		if err != nil {
			return nil, Misusef("--%s: %w", name, err)
		}
		flags = append(flags, "--"+name+"="+value)
	}
	return slices.Concat(flags, operands), nil
}

// canonical reads a flag's value in the syntax of package quantity, and spells it as the
// library does. So a flag has that syntax by its type alone.
func canonical(flag cli.Flag, text string) (string, error) {
	switch flag.(type) {
	case *cli.BoolFlag:
		return spell(quantity.Switch(text))
	case *cli.DurationFlag:
		return spell(quantity.Duration(text))
	case *cli.Float64Flag:
		return spell(quantity.Float(text))
	case *cli.IntFlag, *cli.Int64Flag:
		return spell(quantity.Int(text, math.MinInt))
	case *cli.UintFlag, *cli.Uint64Flag:
		n, err := quantity.BigInt(text)
		if err == nil && !n.IsUint64() {
			return "", fmt.Errorf("%s is not from 0 to 2^64-1", text)
		}
		return spell(n, err)
	}
	return text, nil
}

func spell[T any](value T, err error) (string, error) { return fmt.Sprint(value), err }

// splitFlag separates a flag's name from a value written in the same word.
func splitFlag(word string, takesValue map[string]bool) (name, value string, hasValue bool) {
	if takesValue[BuildOption] && buildoption.Is(word) {
		return BuildOption, word, true
	}
	for _, name := range glued {
		if value, ok := strings.CutPrefix(word, "-"+name); ok && value != "" && takesValue[name] {
			return name, value, true
		}
	}
	return strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
}
