package cost

import (
	"errors"
	"slices"
)

const (
	platformVersion = 1
	// maxPlaces bounds the time and memory that routes can take.
	maxPlaces = 1 << 13
	maxLinks  = 1 << 15
	maxLevels = 16
)

// LoadPlatform reads a platform file.
func LoadPlatform(path string) (*Platform, error) {
	text, err := readFile(path, "platform")
	if err != nil {
		return nil, err
	}
	return ParsePlatform(path, text)
}

// ParsePlatform reads the text of a platform file. Errors name the file and line.
//
//	hpart platform 1
//	channel pcie overhead 10us bandwidth 25GB/s
//	device gpu[0..3] speed 20Top/s
//	link host gpu[0..3] pcie
func ParsePlatform(file string, text []byte) (*Platform, error) {
	r := platformReader{scanner: newScanner(file, text), channels: make(map[string]*Channel)}
	r.header("platform", platformVersion)
	for r.token() != "" {
		at := r.here()
		kind := slices.Index(kindNames[:], r.token())
		switch {
		case kind >= 0:
			r.next()
			r.place(Kind(kind))
		case r.accept("channel"):
			r.channel()
		case r.accept("link"):
			r.link()
		default:
			r.unexpected("channel, node, switch, device or link")
		}
		if len(r.places) > maxPlaces || len(r.links) > maxLinks {
			r.fail(at, "a platform file can have at most %d places and %d links", maxPlaces, maxLinks)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	p, err := NewPlatform(r.places, r.links)
	var wrong declarationError
	if errors.As(err, &wrong) {
		if wrong.inLink {
			return nil, r.linkAt[wrong.index].wrap(err)
		}
		return nil, r.placeAt[wrong.index].wrap(err)
	}
	return p, err
}

type platformReader struct {
	*scanner
	channels        map[string]*Channel
	places          []Place
	links           []Link
	placeAt, linkAt []position
}

// options reads keywords, each with a function that reads its operands. They may
// go on over several lines.
func (r *platformReader) options(list string, read map[string]func()) {
	seen := make(map[string]bool)
	for word := r.token(); read[word] != nil; word = r.token() {
		if seen[word] && word != "tau" {
			r.fail(r.here(), "%s is given twice", word)
		}
		seen[word] = true
		r.next()
		read[word]()
	}
	if !r.lineEnded() {
		r.unexpected(list)
	}
}

// positive returns a function that reads an amount above zero.
func (r *platformReader) positive(x *float64, q *measure) func() {
	return func() {
		at := r.here()
		*x, _ = r.amount(q)
		if *x == 0 {
			r.fail(at, "this must be more than zero")
		}
	}
}

// table reads points such as 4KiB=20us, on any number of lines.
func (r *platformReader) table(q *measure) (t Table) {
	for len(t) == 0 || r.atNumber() {
		at := r.here()
		r.newLine = r.newLine && !r.atNumber()
		var p Point
		p.Size, _ = r.amount(q)
		if !r.accept("=") {
			r.missing(`"=" and a time`)
		}
		p.Seconds, _ = r.amount(duration)
		t = append(t, p)
		if err := t[max(0, len(t)-2):].Check(); err != nil {
			r.fail(at, "%v", err)
		}
	}
	return t
}

// atTable reports whether a table over a quantity comes next, and not a lone amount of another.
func (r *platformReader) atTable(q *measure) bool {
	ahead := *r.scanner
	ahead.newLine = false
	_, unit := ahead.numberAndUnit(q)
	return q.Has(unit) && (unit != "" || ahead.token() == "=")
}

func (r *platformReader) channel() {
	at := r.here()
	names := r.operandNames()
	c := &Channel{Name: names[0]}
	if len(names) > 1 {
		r.fail(at, "a channel has one name; any number of links can use it")
	} else if r.channels[c.Name] != nil {
		r.fail(at, "channel %s is declared twice", c.Name)
	}
	r.channels[c.Name] = c
	r.options("overhead, bandwidth, stream, half-duplex or tau", map[string]func(){
		"bandwidth":   r.positive(&c.Bandwidth, bandwidth),
		"stream":      r.positive(&c.Stream, bandwidth),
		"half-duplex": func() { c.HalfDuplex = true },
		"overhead": func() {
			if r.atTable(size) {
				c.Overheads = r.table(size)
			} else {
				c.Overhead, _ = r.amount(duration)
			}
		},
		"tau": func() {
			if len(c.Transfers) == maxLevels {
				r.fail(r.here(), "a channel can have at most %d values of tau", maxLevels)
			}
			tau := int(min(r.count(), 1<<30))
			c.Transfers = append(c.Transfers, Level{tau, r.table(size)})
		},
	})
	if len(c.Transfers) > 0 && c.Bandwidth+c.Stream > 0 {
		r.fail(at, "channel %s: give a bandwidth or times for tau, not both", c.Name)
	}
	// A misspelt option on a line of its own is the better thing to report.
	err := c.check()
	if err != nil && r.atStatement() {
		r.fail(at, "channel %s: %v", c.Name, err)
	} else if err != nil {
		r.unexpected("overhead, bandwidth, stream, half-duplex or tau")
	}
}

func (r *platformReader) atStatement() bool {
	word := r.token()
	return word == "" || word == "channel" || word == "link" || slices.Contains(kindNames[:], word)
}

func (r *platformReader) place(kind Kind) {
	at := r.here()
	names := r.operandNames()
	place := Place{Kind: kind}
	in := []string{""}
	via := []string{""}
	if kind != Device {
		r.options("a new line", nil)
	} else {
		r.options("in, via, launch, pack, speed or memory", map[string]func(){
			"in":     func() { in = r.operandNames() },
			"via":    func() { via = r.operandNames() },
			"launch": func() { place.Launch, _ = r.amount(duration) },
			"pack":   func() { place.Pack, _ = r.amount(duration) },
			"memory": func() {
				if r.atTable(size) {
					place.MemoryTimes = r.table(size)
				} else {
					r.positive(&place.Memory, bandwidth)()
				}
			},
			"speed": func() {
				if r.atTable(work) {
					place.Times = r.table(work)
				} else {
					r.positive(&place.Speed, speed)()
				}
			},
		})
	}
	if len(names)%len(in) != 0 || len(names)%len(via) != 0 {
		r.fail(at, "these devices cannot be dealt out evenly among the nodes named")
		return
	}
	for i, name := range names {
		place.Name = name
		place.In = dealt(in, i, len(names))
		place.Via = dealt(via, i, len(names))
		r.places = append(r.places, place)
		r.placeAt = append(r.placeAt, at)
	}
}

func (r *platformReader) link() {
	at := r.here()
	from := r.operandNames()
	to := r.operandNames()
	channel := func() *Channel {
		c := r.channels[r.token()]
		if c == nil || r.lineEnded() {
			r.missing("the name of a channel declared above")
		}
		r.next()
		return c
	}
	link := Link{Channel: channel()}
	r.options("back or a new line", map[string]func(){"back": func() { link.Back = channel() }})
	r.pair(at, from, to, func(a, b string) {
		link.A, link.B = a, b
		r.links = append(r.links, link)
		r.linkAt = append(r.linkAt, at)
	})
}
