package dispatch

import (
	"errors"
	"sync"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/policy"
	"github.com/hpart/hpart/runtime/internal/program"
)

// A Source is a compiled program, which belongs to no engine.
type Source struct {
	Decode func() (*artifact.Program, error)
	// Model is the contents of the model file that was compiled in, or "".
	Model string
}

// A Name names one kernel of a source. Engines know it by its address.
type Name struct {
	Source *Source
	Kernel string
}

type loadedProgram struct {
	*program.Program
	policy policy.Program
	// digest stands for the program, its variants and its model, in the names of stored lessons.
	digest func() []byte
}

type loadedKernel struct {
	*program.Kernel
	policy  policy.Kernel
	lessons lessonFile
}

// Load readies a program. Variants can be given only to one that is not loaded.
func (e *Engine) Load(source *Source, variants []program.Variant) (*program.Program, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	loaded, err := e.load(source, variants)
	if err != nil {
		return nil, err
	}
	return loaded.Program, nil
}

// load needs mu held.
func (e *Engine) load(source *Source, variants []program.Variant) (*loadedProgram, error) {
	if loaded := e.programs[source]; loaded != nil {
		if len(variants) > 0 {
			return nil, errors.New("the program was launched while its variants were being loaded")
		}
		return loaded, nil
	}
	compiled, err := source.Compiled()
	if err != nil {
		return nil, err
	}
	loaded := new(loadedProgram)
	loaded.Program, err = program.New(e.Machine, compiled, variants)
	if err != nil {
		return nil, err
	}
	loaded.policy.Model = sync.OnceValues(func() (*model.Model, error) {
		if e.model != nil {
			return e.model, nil
		}
		return model.Find("", []byte(source.Model))
	})
	loaded.digest = sync.OnceValue(func() []byte { return e.digest(loaded, variants) })
	e.programs[source] = loaded
	return loaded, nil
}

// Compiled returns what the compiler produced.
func (s *Source) Compiled() (*artifact.Program, error) {
	if s == nil || s.Decode == nil {
		return nil, errors.New("the program did not come from Embed or NewProgram")
	}
	return s.Decode()
}

func (e *Engine) kernel(name *Name) (*loadedKernel, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if loaded := e.kernels[name]; loaded != nil {
		return loaded, nil
	}
	p, err := e.load(name.Source, nil)
	if err != nil {
		return nil, err
	}
	k, err := p.Kernel(name.Kernel)
	if err != nil {
		return nil, err
	}
	loaded := &loadedKernel{Kernel: k, lessons: lessonFile{e.Options.CacheFolder("lessons"), p, name.Kernel}}
	loaded.policy = policy.Kernel{Policy: &e.Policy, Program: &p.policy, Analysis: k.Kernel, NewCode: k.NewCode, Stored: loaded.lessons.read}
	e.kernels[name] = loaded
	return loaded, nil
}

// Unload frees what the engine holds for a program, once running launches have ended.
func (e *Engine) Unload(source *Source) {
	e.life.Lock()
	defer e.life.Unlock()
	e.Graph.Quiesce()
	e.flushSamples() // a later one could ask for the program's code
	e.unload(source)
}

// unload needs life held for writing.
func (e *Engine) unload(source *Source) {
	loaded := e.programs[source]
	if loaded == nil {
		return
	}
	for name, k := range e.kernels {
		if name.Source == source {
			k.lessons.write(k.policy.Lessons())
			delete(e.kernels, name)
		}
	}
	loaded.Release()
	delete(e.programs, source)
}
