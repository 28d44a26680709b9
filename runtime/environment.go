package hpart

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/hpart/hpart/internal/env"
	"github.com/hpart/hpart/internal/quantity"
)

// readEnvironment fills empty fields from their variables, and gives each field
// that holds a word the one spelling that the runtime compares.
func (o *Options) readEnvironment() error {
	threads := func(text string) (int, error) {
		n, err := quantity.Int(text, 1)
		return int(min(n, math.MaxInt32)), err
	}
	size := func(text string) (int64, error) { return quantity.Bytes(text, 1) }
	verbatim := func(text string) (string, error) { return text, nil }
	return cmp.Or(
		setting(&o.Devices, "HPART_DEVICES", verbatim),
		setting(&o.Nodes, "HPART_NODES", verbatim),
		setting(&o.Scheduler, "HPART_SCHEDULER", ParseScheduler),
		setting(&o.CPU, "HPART_CPU", ParseBackend),
		setting(&o.Adapt, "HPART_ADAPT", parseAdaptation),
		setting(&o.Cut, "HPART_CUT", func(text string) (string, error) { return keyword(text), nil }),
		setting(&o.CacheDir, "HPART_CACHE", parseCacheDir),
		setting(&o.Model, "HPART_MODEL", env.Path),
		setting(&o.Trace, "HPART_TRACE", env.Path),
		setting(&o.Learned, "HPART_LEARNED", env.Path),
		env.Fill(&o.Threads, "HPART_THREADS", threads),
		env.Fill(&o.ManagedBytes, "HPART_MANAGED_BYTES", size),
		env.Fill(&o.Reproducible, "HPART_REPRODUCIBLE", quantity.Switch),
		env.Fill(&o.Discrete, "HPART_DISCRETE", quantity.Switch),
		env.Fill(&o.WaitForBuilds, "HPART_WAIT_FOR_BUILDS", quantity.Switch),
		o.readSplit(),
	)
}

// setting parses a field's own text, or if it has none that of its variable.
func setting[T ~string](field *T, variable string, parse func(string) (T, error)) (err error) {
	if *field == "" {
		return env.Fill(field, variable, parse)
	}
	*field, err = parse(string(*field))
	return err
}

func (o *Options) readSplit() (err error) {
	if len(o.Split) > 0 || o.Reference {
		return nil
	}
	o.Split, err = ParseSplit(os.Getenv("HPART_SPLIT"))
	if err != nil {
		return fmt.Errorf("HPART_SPLIT: %w", err)
	}
	return nil
}

// keyword returns a word from a fixed list as the list spells it.
func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func parseCacheDir(text string) (string, error) {
	switch {
	case env.IsOff(text):
		return "off", nil
	case env.IsOn(text):
		return "", nil
	}
	return text, nil
}
