package random

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (m *mixer) statements(count int) {
	for range count {
		m.statement()
	}
}

func (m *mixer) statement() {
	var choices []func()
	offer := func(possible bool, weight int, write func()) {
		if possible {
			choices = append(choices, slices.Repeat([]func(){write}, weight)...)
		}
	}
	nests := m.depth < 3
	offer(true, 5, m.assignment)
	offer(true, 2, m.declaration)
	offer(nests, 5, m.branch)
	offer(nests && m.loops < 2, 6, m.loop)
	offer(nests, 1, m.choice)
	offer(nests, 1, m.skip)
	offer(len(m.jumps) > 0, 9, func() { m.linef("if (%s) %s", m.condition(1), pick(m.dice, m.jumps...)) })
	offer(m.barriers && m.together, 8, m.exchange)
	offer(!m.isHelper, 2, m.call)
	offer(!m.isHelper, 1, m.atomic)
	offer(!m.isHelper, 5, func() {
		t := numeric{m.anyLane(), pick(m.dice, 1, 1, 2, 2, 3, 4, 4+4*m.extra)}
		m.uniform = m.chance(25)
		value := pick(m.dice, m.load(t), m.leaf(t), m.value(t, 2))
		m.uniform = false
		m.store(t, value)
	})
	offer(!m.isHelper && !m.barriers, 1, func() { m.linef("if (%s && %s) return;", m.condition(1), m.condition(0)) })
	pick(m.dice, choices...)()
}

// body fills a block that only some work-items may enter.
func (m *mixer) body() {
	m.together = false
	m.statements(m.between(0, 1+m.extra))
	m.assignment()
}

func (m *mixer) add(t numeric, text string) {
	m.places = append(slices.Clip(m.places), place{t, func() string { return text }, m.uniform})
}

// declaration declares a variable, an array, a struct or a pointer to one of two variables.
func (m *mixer) declaration() {
	t, name := m.anyNumeric(), m.fresh("v")
	m.uniform = m.chance(25)
	switch n := m.IntN(100); {
	case n < 12 && t.lanes <= 4:
		m.linef("%s %s[3] = {%s, %s, %s};", t, name, m.value(t, 1), m.value(t, 0), m.value(t, 0))
		element := func() string { return fmt.Sprintf("%s[%s %% 3]", name, m.few(-1)) }
		m.places = append(slices.Clip(m.places), place{t, element, m.uniform})
	case n < 20:
		other := m.anyNumeric()
		m.linef("struct { %s a; %s b; } %s = {%s, %s}, %[3]s_copy = %[3]s;", t, other, name, m.value(t, 1), m.value(other, 1))
		m.add(t, name+".a")
		m.add(other, name+"_copy.b")
	case n < 28 && len(m.places) > 0:
		p := pick(m.dice, m.places...)
		m.linef("%s %s = %s, *%[2]s_at = %[4]s ? &%[2]s : &%[5]s;", p.typ, name, m.value(p.typ, 1), m.condition(1), p.text())
		m.add(p.typ, "(*"+name+"_at)")
	default:
		m.linef("%s %s = %s;", t, name, m.value(t, 1+m.extra))
		m.add(t, name)
	}
	m.uniform = false
}

func (m *mixer) assignment() {
	p := pick(m.dice, m.places...)
	t, target := p.typ, p.text()
	if t.lanes > 1 && m.chance(40) {
		chosen := m.Perm(t.lanes)[:m.between(1, min(t.lanes, 4))]
		t.lanes = len(chosen)
		target += ".s"
		for _, l := range chosen {
			target += fmt.Sprintf("%x", l)
		}
	}
	operator := pick(m.dice, "=", "^=", "^=")
	if t.real || !t.signed {
		operator = pick(m.dice, "=", "+=", "+=", "-=")
	}
	m.uniform = p.uniform && m.chance(80)
	m.linef("%s %s %s;", target, operator, m.value(t, m.between(1, 2+m.extra)))
	m.uniform = false
}

// store writes to a new output. Each work-item keeps to elements of its own.
func (m *mixer) store(t numeric, value string) {
	name := m.fresh("out")
	at := pick(m.dice, "slot", "slot", "slot", "(slot + 1)", "((slot * 2) + 1)", "((slots - 1) - slot)", "((slot * 2) + ("+m.few(-1)+" & 1))")
	switch {
	case t.lanes == 3 || t.lanes > 1 && m.chance(30): // a plain store may change the fourth lane
		m.linef("vstore%d(%s, %s, (global %s *)%s);", t.lanes, value, at, t.name, name)
	case m.loops > 0 && (t.real || !t.signed):
		m.linef("%s[%s] += %s;", name, at, value)
	default:
		m.linef("%s[%s] = %s;", name, at, value)
	}
	m.kernel.outputs = append(m.kernel.outputs, output{name, t})
}

// atomic gives each operator four counters of its own, so that the order cannot show.
func (m *mixer) atomic() {
	operators := []string{"add", "max", "or", "xor"}
	i := m.IntN(len(operators))
	m.linef("atomic_%s(&counters[%d + (%s & 3)], %s);", operators[i], i*counters/len(operators), m.few(0), m.value(numeric{uintLane, 1}, 1))
}

// sameForAll says whether a block should be one that a work-group enters together, and may hold barriers.
func (m *mixer) sameForAll() bool { return m.barriers && m.together && m.chance(50) }

func (m *mixer) branch() {
	if m.sameForAll() {
		m.block(fmt.Sprintf("if ((n + get_group_id(0)) %% 3 != %d)", m.IntN(3)), func() { m.statements(m.between(1, 3)) })
		return
	}
	m.uniform = m.chance(20)
	condition := m.condition(1 + m.extra)
	m.uniform = false
	m.block("if ("+condition+")", m.body)
	if m.chance(45) {
		m.block("else", m.body)
	}
}

func (m *mixer) loop() {
	i := m.fresh("i")
	body := func(jumps ...string) func() {
		return func() {
			m.loops++
			m.counts = append(slices.Clip(m.counts), i)
			m.jumps = append(slices.Clip(m.jumps), jumps...)
			m.body()
		}
	}
	if m.sameForAll() {
		m.block(fmt.Sprintf("for (int %s = 0; %[1]s < n %% 4; %[1]s++)", i), func() {
			m.loops++
			m.counts = append(slices.Clip(m.counts), i)
			m.exchange()
			m.statements(m.between(1, 2))
		})
		return
	}
	plainBody := body("break;", "continue;")
	switch m.IntN(7) {
	case 0, 1:
		m.block(fmt.Sprintf("for (int %s = 0; %[1]s < %[2]s; %[1]s++)", i, m.few(1)), plainBody)
	case 2:
		m.block(fmt.Sprintf("for (int %s = %s; %[1]s < %[3]s; %[1]s += %[4]d)", i, m.few(0), m.few(-1), m.between(1, 3)), plainBody)
	case 3:
		m.block(fmt.Sprintf("for (int %s = %s; %[1]s > 0 && %[3]s; %[1]s--)", i, m.few(0), m.condition(1)), plainBody)
	case 4: // the counter outlives the loop, with another value for each work-item
		m.linef("int %s = 0;", i)
		m.block(fmt.Sprintf("while (%s++ < %d)", i, m.between(2, 6)), plainBody)
		m.counts = append(slices.Clip(m.counts), i)
	case 5:
		m.linef("int %s = 0;", i)
		m.block("do", plainBody)
		m.lines[len(m.lines)-1] += fmt.Sprintf(" while (++%s < %s);", i, m.few(0))
		m.counts = append(slices.Clip(m.counts), i)
	default:
		label := m.fresh("again")
		m.linef("int %s = 0;", i)
		m.linef("%s:;", label)
		m.block("", body())
		m.linef("if (++%s < %s) goto %s;", i, m.few(0), label)
	}
}

func (m *mixer) choice() {
	m.block("switch ("+m.few(1)+")", func() {
		cases := m.Perm(5)[:m.between(2, 4)]
		for _, c := range cases {
			label := "case " + strconv.Itoa(c) + ":"
			if c == 4 {
				label = "default:"
			}
			m.block(label, m.body)
			if m.chance(65) {
				m.linef("break;")
			}
		}
	})
}

// skip writes a block that a goto may leave, from any depth.
func (m *mixer) skip() {
	label := m.fresh("done")
	m.block("", func() {
		m.together = false
		m.jumps = append(slices.Clip(m.jumps), "goto "+label+";")
		m.statements(1)
		m.linef("if (%s) goto %s;", m.condition(1), label)
		m.body()
	})
	m.linef("%s:;", label)
}

// exchange passes values between the work-items of a group.
func (m *mixer) exchange() {
	p, tile := pick(m.dice, m.places...), m.fresh("tile")
	const (
		own   = "(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))"
		items = "(get_local_size(0) * get_local_size(1) * get_local_size(2))"
	)
	m.top = append(m.top, fmt.Sprintf("  local %s %s[%d];", p.typ, tile, mostLocal))
	m.linef("%s[%s] = %s;", tile, own, m.value(p.typ, 1))
	m.linef("barrier(CLK_LOCAL_MEM_FENCE);")
	other := pick(m.dice, "0", items+" - 1 - "+own, "("+own+" + 1) % "+items, "get_local_id(0)", m.index(0)+" % "+items)
	m.linef("%s = %s[%s];", p.text(), tile, other)
	m.linef("barrier(CLK_LOCAL_MEM_FENCE);")
}

// call writes a helper, which returns early and changes a variable through a pointer, and calls it.
func (m *mixer) call() {
	result, changed, given := pick(m.dice, m.places...), pick(m.dice, m.places...), m.anyNumeric()
	name, caller := m.fresh(m.kernel.Name+"_helper"), m.routine
	m.routine = &routine{isHelper: true}
	m.loops = caller.loops
	m.add(given, "given")
	m.add(changed.typ, "(*changed)")
	m.jumps = []string{fmt.Sprintf("return %s;", m.value(result.typ, 1))}
	m.statements(m.between(1, 3))
	m.linef("return %s;", m.value(result.typ, 2))
	m.helpers.WriteString(m.definition(fmt.Sprintf("%s %s(SHARED_PARAMS, int x, int slot, %s given, %s *changed)", result.typ, name, given, changed.typ)))
	m.routine = caller
	args := []string{"SHARED_ARGS", "x", "slot", m.value(given, 1), "&" + changed.text()}
	m.linef("%s = %s(%s);", result.text(), name, strings.Join(args, ", "))
}
