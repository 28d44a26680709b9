package syntax

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A savedPack is an entry on the stack of #pragma pack.
type savedPack struct {
	label string
	pack  int64
}

var (
	packPragma  = regexp.MustCompile(`^pack ?\( ?(?:(push|pop|show)(?: ?, ?([A-Za-z_]\w*))?(?: ?, ?(\d\w*))?|(\d\w*))? ?\)$`)
	alignPragma = regexp.MustCompile(`^(?:options )?align ?= ?(\w+)$`)
)

// pragma acts on the current token, a pragma. Those on layouts change the language.
func (p *parser) pragma() {
	text := strings.TrimSpace(p.text(p.at))
	name := text[:strings.IndexAny(text+" ", " \t(=")]
	switch name {
	case "hpart":
		p.file.Pragmas = append(p.file.Pragmas, p.at)
	case "pack":
		p.pragmaPack(text)
	case "align", "options":
		if m := alignPragma.FindStringSubmatch(text); m != nil {
			p.pragmaAlign(m[1])
		}
	case "ms_struct":
		if text == "ms_struct on" {
			p.fail(p.at, "#pragma ms_struct is not supported")
		}
	}
}

// pragmaPack refuses what clang would ignore with a warning: a word in it may be a
// macro of the device's, and a guess could give a struct the wrong layout.
func (p *parser) pragmaPack(text string) {
	m := packPragma.FindStringSubmatch(text)
	if m == nil {
		p.fail(p.at, "expected #pragma pack(N), pack(push, LABEL, N) or pack(pop, LABEL, N), in which LABEL and N are optional")
	}
	action, label, number := m[1], m[2], m[3]+m[4]
	switch action {
	case "":
		p.pack = 0
	case "push":
		p.packs = append(p.packs, savedPack{label, p.pack})
	case "pop":
		p.popPack(label)
	default:
		return
	}
	if number == "" {
		return
	}
	n, err := strconv.ParseInt(strings.TrimRight(number, "uUlL"), 0, 64)
	if err != nil || n > 16 || n&(n-1) != 0 {
		p.fail(p.at, "#pragma pack takes 1, 2, 4, 8 or 16, not '%s'", number)
	}
	p.pack = n
}

// popPack goes back to the latest entry, or the latest with a label, if there is one.
func (p *parser) popPack(label string) {
	for i, saved := range slices.Backward(p.packs) {
		if label == "" || saved.label == label {
			p.pack, p.packs = saved.pack, p.packs[:i]
			return
		}
	}
}

// pragmaAlign obeys #pragma options align=mode, which shares the stack of #pragma pack.
func (p *parser) pragmaAlign(mode string) {
	switch mode {
	case "reset":
		p.pack = 0
		p.popPack("")
	case "packed":
		p.packs = append(p.packs, savedPack{pack: p.pack})
		p.pack = 1
	case "natural", "native", "power":
		p.packs = append(p.packs, savedPack{pack: p.pack})
		p.pack = 0
	default:
		p.fail(p.at, "the alignment '%s' is not supported: use packed, natural or reset", mode)
	}
}
