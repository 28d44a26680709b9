package cmdline

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// BuildOption is the name of the flag that receives each -cl-* word.
const BuildOption = "build-option"

// glued lists the flags whose value may follow the name directly, as in gcc.
var glued = []string{"D", "U", "I", "MF", "MT", "MQ"}

// arrange rewrites a command's arguments into the only form that the library
// reads: the command, then every flag as --name=value, then the operands.
//
//	k.cl -DN=4 -I inc -cl-mad-enable
//	compile --D=N=4 --I=inc --build-option=-cl-mad-enable -- k.cl
func arrange(command *cli.Command, args []string) ([]string, error) {
	takesValue := map[string]bool{}
	for _, flag := range command.Flags {
		documented, ok := flag.(cli.DocGenerationFlag)
		for _, name := range flag.Names() {
			takesValue[name] = ok && documented.TakesValue()
		}
	}

	flags, operands := []string{command.Name}, []string{"--"}
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "--" {
			operands = append(operands, args[i+1:]...)
			break
		}
		if len(word) < 2 || word[0] != '-' {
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
			flags = append(flags, "--"+name+"="+value)
		case !wantsValue:
			flags = append(flags, "--"+name)
		case i+1 == len(args):
			return nil, Misusef("%s needs a value", word)
		default:
			i++
			flags = append(flags, "--"+name+"="+args[i])
		}
	}
	return slices.Concat(flags, operands), nil
}

// splitFlag separates a flag's name from a value written in the same word.
func splitFlag(word string, takesValue map[string]bool) (name, value string, hasValue bool) {
	if takesValue[BuildOption] && strings.HasPrefix(word, "-cl-") {
		return BuildOption, word, true
	}
	for _, name := range glued {
		if value, ok := strings.CutPrefix(word, "-"+name); ok && value != "" && takesValue[name] {
			return name, value, true
		}
	}
	return strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
}
