package types

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A declarer writes random declarations of types t0, t1 and so on.
type declarer struct {
	*rand.Rand
	count int
}

func (d *declarer) pick(choices ...string) string { return pick(d.Rand, choices...) }

func (d *declarer) attribute() string {
	if d.IntN(4) > 0 {
		return ""
	}
	return " __attribute__((" + d.pick("packed", "packed", "aligned(1)", "aligned(2)", "aligned(8)", "aligned(32)", "aligned",
		"packed, aligned(4)", "__aligned__(sizeof(long))", "aligned(16), aligned(2)", "unused") + ")) "
}

func (d *declarer) pragma() string {
	if d.IntN(4) > 0 {
		return ""
	}
	return "\n#pragma " + d.pick("pack()", "pack()", "pack(0)", "pack(1)", "pack(4)", "pack(push)", "pack(push, 2)", "pack(pop)", "pack(pop)",
		"pack(push, a)", "pack(push, a, 1)", "pack(push, b, 8)", "pack(pop, a)", "pack(pop, b)", "pack(pop, b, 2)", "pack(pop, 16)",
		"options align=packed", "options align=reset", "align=natural") + "\n"
}

func (d *declarer) someType() string {
	if d.count > 0 && d.IntN(3) == 0 {
		return fmt.Sprint("t", d.count-1-d.IntN(min(d.count, 12)))
	}
	return d.pick("bool", "char", "short", "int", "long", "double", "char3", "short8", "float3", "double16", "size_t", "ptrdiff_t")
}

func (d *declarer) member(name string, depth int) string {
	switch n := d.IntN(16); {
	case n == 0 && depth < 2:
		return d.pick("struct", "union") + d.attribute() + d.body(name+"_", depth+1) + d.attribute() + ";"
	case n == 1 && depth < 2:
		return d.attribute() + "struct" + d.body(name+"_", depth+1) + d.attribute() + " " + name + d.attribute() + ";"
	case n == 2:
		return "global " + d.someType() + d.attribute() + " *" + d.attribute() + name + d.pick("", "[2]") + ";"
	case n == 3:
		return fmt.Sprintf("%s%s %s%s,%s %[3]s_too;", d.attribute(), d.someType(), name, d.attribute(), d.attribute())
	case n == 4:
		return "_Alignas(" + d.pick("128", "long16") + ") int " + name + ";"
	case n == 5:
		return "__typeof__(" + d.someType() + d.attribute() + ") " + name + ";"
	}
	return d.attribute() + d.pick("", "", "const ") + d.someType() + d.attribute() + " " + name + d.pick("", "", "", "[3]", "[2][3]", "[0]") + d.attribute() + ";"
}

func (d *declarer) body(prefix string, depth int) string {
	text := " {"
	for i := range d.IntN(5) {
		text += " " + d.member(fmt.Sprint(prefix, i), depth)
		if d.IntN(8) == 0 {
			text += d.pragma()
		}
	}
	return text + " }"
}

// mentions returns declarations that name a tag without defining it.
func (d *declarer) mentions(keyword string) (text string) {
	for range d.IntN(3) {
		tag := keyword + d.attribute() + " s@"
		text += d.pick(tag+";", tag+d.attribute()+";", d.attribute()+tag+";", "typedef "+tag+" *p@;", tag+"; void g@(global "+tag+" *p);") + d.pragma()
	}
	return text
}

// declaration declares the next type, and a function whose parameter points to it.
func (d *declarer) declaration() string {
	var text string
	switch keyword := d.pick("struct", "struct", "union", "enum", ""); keyword {
	case "":
		text = "typedef" + d.attribute() + " " + d.pick(d.someType()+" t@", d.someType()+" t@[3]", "short t@ __attribute__((ext_vector_type(3)))",
			"int t@ __attribute__((vector_size(16)))", "unsigned t@ __attribute__((mode(HI)))") + d.attribute() + ";"
	case "enum":
		mode := d.pick("", "", "", "", " __attribute__((mode(HI)))", " __attribute__((mode(DI)))")
		text = d.mentions(keyword) + "enum" + mode + d.attribute() + " s@ { e@ = " + d.pick("0", "-1", "200", "-200", "300") + d.pick("", "", ", last@ = 7") +
			" }" + d.attribute() + "; typedef enum" + d.attribute() + " s@ t@" + d.attribute() + ";"
	default:
		text = d.mentions(keyword) + d.pick("", "typedef "+keyword+" s@ t@;") + d.attribute() + keyword + d.attribute() + " s@" + d.body("m", 0) +
			d.attribute() + "; typedef " + keyword + d.attribute() + " s@ t@;"
	}
	text = strings.ReplaceAll(d.pragma()+text+" void f@(global t@ *p);\n", "@", fmt.Sprint(d.count))
	d.count++
	return text
}

// offsets returns assertions on the members of r, which lies at base in the type of that name.
func offsets(name string, r *Record, base int64) (text string) {
	for _, f := range r.Fields {
		if f.Name == "" {
			text += offsets(name, f.Type.Record, base+f.Offset)
		} else {
			text += fmt.Sprintf(" && __builtin_offsetof(%s, %s) == %d", name, f.Name, base+f.Offset)
		}
	}
	return text
}

func TestLayouts(t *testing.T) {
	for seed := range uint64(10) {
		d := &declarer{Rand: rand.New(rand.NewPCG(seed, 4))}
		var source strings.Builder
		declarations := map[string]string{}
		for i := range 300 {
			declarations[fmt.Sprint("t", i)] = d.declaration()
			source.WriteString(declarations[fmt.Sprint("t", i)])
		}
		var names []string
		lines := strings.Count(source.String(), "\n")
		for _, fn := range mustCompile(t, source.String(), 120).Funcs {
			if fn.Name[0] != 'f' {
				continue
			}
			name, typ := "t"+fn.Name[1:], fn.Params[0].Type.Elem
			fmt.Fprintf(&source, "_Static_assert(sizeof(%s) == %d && _Alignof(%[1]s) == %[3]d", name, typ.Size(), typ.Align())
			if typ.IsRecord() {
				source.WriteString(offsets(name, typ.Record, 0))
			} else if typ.IsInteger() {
				fmt.Fprintf(&source, " && ((%s)-1 < 0) == %v", name, typ.IsSigned())
			}
			source.WriteString(", \"\");\n")
			names = append(names, name)
		}
		_, errs := clang(t, source.String(), 120, "-fsyntax-only")
		for line, text := range strings.Split(source.String(), "\n") {
			if message, failed := errs[line+1]; failed && line < lines {
				t.Fatalf("seed %d: %s\n%s", seed, message, text)
			} else if failed { // the later ones may only follow from it
				t.Fatalf("seed %d: clang denies\n%s\nof\n%s", seed, text, declarations[names[line-lines]])
			}
		}
	}
}
