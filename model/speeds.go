package model

import (
	"errors"
	"fmt"

	"github.com/hpart/hpart/model/cost"
)

// Speeds say how a device's speed changes with the size of its work. Each table has
// the seconds that a size takes beyond those of the smallest launch, on data that is
// already on the device. Either may be empty.
type Speeds struct {
	// Arithmetic is by work-items, each of which does ItemOperations. It shows how many
	// it takes to fill the device.
	Arithmetic     cost.Table `json:"arithmetic,omitempty"`
	ItemOperations float64    `json:"item_operations,omitempty"`
	// Memory is by the bytes that a kernel reads again and again. It shows the caches.
	Memory cost.Table `json:"memory,omitempty"`
}

// Check returns an error if a table is one that no device can have. Nil Speeds have none.
func (s *Speeds) Check() error {
	if s == nil {
		return nil
	}
	if len(s.Arithmetic) > 0 && !(s.ItemOperations >= 1 && s.ItemOperations <= 1e9) {
		return errors.New("its times for arithmetic need item_operations, from 1 to 1e9")
	}
	if err := errors.Join(s.Arithmetic.Check(), s.Memory.Check()); err != nil {
		return fmt.Errorf("its speeds: %w", err)
	}
	return nil
}

// cachedBytes returns the most bytes that are read clearly faster than the largest size
// is, or 0 if the table shows no cache.
func (s *Speeds) cachedBytes() float64 {
	const clearly = 0.6
	if s == nil || len(s.Memory) == 0 {
		return 0
	}
	last := s.Memory[len(s.Memory)-1]
	// excess is negative for a size that is read so much faster.
	excess := func(p cost.Point) float64 { return p.Seconds - clearly*last.Seconds*p.Size/last.Size }
	for i := len(s.Memory) - 2; i >= 0; i-- {
		a, b := s.Memory[i], s.Memory[i+1]
		if excess(a) < 0 {
			return a.Size + (b.Size-a.Size)*excess(a)/(excess(a)-excess(b))
		}
	}
	return 0
}

// describe gives a place the tables, with operations for work-items.
func (s *Speeds) describe(place *cost.Place) {
	if s == nil {
		return
	}
	for _, p := range s.Arithmetic {
		place.Times = append(place.Times, cost.Point{Size: p.Size * s.ItemOperations, Seconds: p.Seconds})
	}
	place.MemoryTimes = s.Memory
}
