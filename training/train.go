// Package training fits a model to the measurements of `hpart sweep`. `hpart evaluate`
// says how well such a model does on programs that it never saw.
package training

import (
	"fmt"

	"github.com/hpart/hpart/internal/training/fit"
	"github.com/hpart/hpart/model"
)

// Options says how to train.
type Options struct {
	// Seed starts the random numbers.
	Seed uint64
}

// Train fits a model to the named sweep files. The same files and options give the
// same model on one kind of processor.
func Train(sweeps []string, opts Options) (*model.Model, error) {
	examples, err := fit.Read(sweeps)
	if err != nil {
		return nil, err
	}
	parameters, err := fit.Train(examples, fit.Options{Seed: opts.Seed})
	if err != nil {
		return nil, err
	}
	m, err := model.New(parameters)
	if err != nil {
		return nil, fmt.Errorf("training gave no usable model: %w", err)
	}
	return m, nil
}
