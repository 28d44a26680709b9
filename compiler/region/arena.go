package region

import "sync"

// An arena holds the states of one walk over a kernel's accesses. None outlives
// the walk, so the next can have their memory. A long walk goes on in the heap.
type arena struct {
	states    [128]state
	variables [768]variable
	// How many of each are in use.
	usedStates, usedVariables int
}

var arenas = sync.Pool{New: func() any { return new(arena) }}

// state returns an exact state with no variables, and room for so many.
func (a *arena) state(room int) *state {
	if a.usedStates == len(a.states) || a.usedVariables+room > len(a.variables) {
		return &state{variables: make([]variable, 0, room), exact: true, arena: a}
	}
	s, at := &a.states[a.usedStates], a.usedVariables
	a.usedStates = a.usedStates + 1
	a.usedVariables = at + room
	*s = state{variables: a.variables[at : at : at+room], exact: true, arena: a}
	return s
}

func (a *arena) release() {
	a.usedStates, a.usedVariables = 0, 0
	arenas.Put(a)
}
