package cost

import (
	"fmt"
	"strings"
)

// String returns the platform as the text of a platform file. A channel whose name
// is taken, or is no name, gets another.
func (p *Platform) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "hpart platform %d\n\n", platformVersion)
	names := make(map[*Channel]string)
	taken := make(map[string]bool)
	for _, h := range p.hops {
		if names[h.channel] != "" {
			continue
		}
		name := h.channel.Name
		for n := len(names); !isName(name) || taken[name]; n++ {
			name = fmt.Sprint("channel", n)
		}
		names[h.channel] = name
		taken[name] = true
		b.WriteString("channel " + name + h.channel.text() + "\n")
	}
	b.WriteString("\n")
	for i := range p.places {
		b.WriteString(p.places[i].text() + "\n")
	}
	b.WriteString("\n")
	for _, link := range p.links {
		fmt.Fprintf(&b, "link %s %s %s", link.A, link.B, names[link.Channel])
		if link.Back != nil {
			b.WriteString(" back " + names[link.Back])
		}
		b.WriteString("\n")
	}
	return b.String()
}

// option returns the text of an amount that may be left out.
func option(word string, x float64, q *measure) string {
	if x == 0 {
		return ""
	}
	return " " + word + " " + q.format(x)
}

func (t Table) text(word string, q *measure) string {
	var b strings.Builder
	b.WriteString("\n    " + word)
	const pointsPerLine = 6
	previous := ""
	for i, p := range t {
		if i%pointsPerLine == 0 && i > 0 {
			b.WriteString("\n       ")
		}
		// Sizes that differ only past the digits printed would not rise.
		size := q.format(p.Size)
		if size != previous {
			b.WriteString(" " + size + "=" + duration.format(p.Seconds))
			previous = size
		}
	}
	return b.String()
}

func (c *Channel) text() (text string) {
	if c.HalfDuplex {
		text = " half-duplex"
	}
	if len(c.Overheads) > 0 {
		text += c.Overheads.text("overhead", size)
	} else {
		text += option("overhead", c.Overhead, duration)
	}
	if len(c.Transfers) == 0 {
		text += option("bandwidth", c.Bandwidth, bandwidth) + option("stream", c.Stream, bandwidth)
	}
	for _, level := range c.Transfers {
		text += level.Times.text(fmt.Sprint("tau ", level.Tau), size)
	}
	return text
}

func (p *Place) text() string {
	text := kindNames[p.Kind] + " " + p.Name
	if p.Kind != Device {
		return text
	}
	if p.In != "" {
		text += " in " + p.In
	}
	if p.Via != "" {
		text += " via " + p.Via
	}
	text += option("launch", p.Launch, duration) + option("pack", p.Pack, duration)
	tables := "" // come last, since each takes lines of its own
	if len(p.MemoryTimes) > 0 {
		tables = p.MemoryTimes.text("memory", size)
	} else {
		text += option("memory", p.Memory, bandwidth)
	}
	if len(p.Times) > 0 {
		return text + tables + p.Times.text("speed", work)
	}
	return text + option("speed", p.Speed, speed) + tables
}
