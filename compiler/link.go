package compiler

import (
	"errors"
	"slices"

	"github.com/hpart/hpart/compiler/internal/preprocess"
)

// A Unit is a source that is compiled with macros and headers of its own.
type Unit struct {
	// Name is as for CompileSource.
	Name    string
	Source  []byte
	Options Options
}

// Link compiles one or more units as one program. They must have the same BuildOptions,
// and no name of a type may mean two things.
func Link(units []Unit) (*Result, error) {
	all := make([]settings, len(units))
	for i, u := range units {
		if !slices.Equal(u.Options.BuildOptions, units[0].Options.BuildOptions) {
			return nil, errors.New("it links objects that were compiled with different options")
		}
		all[i].config = preprocess.Config{Path: u.Name, Source: append([]byte{}, u.Source...)}
		if err := all[i].configure(u.Options); err != nil {
			return nil, err
		}
	}
	all[0].linked = all[1:]
	return all[0].compile()
}

// link adds the other units to the first, which has been preprocessed.
func (c *compilation) link() {
	units := []preprocess.Result{c.unit}
	for _, other := range c.linked {
		config := other.config
		config.Version = c.config.Version
		config.Device = c.config.Device
		units = append(units, preprocess.Run(config, c.files, c.log))
	}
	c.unit = preprocess.Link(units, c.log)
}
