package sweep

import (
	"errors"
	"slices"
	"time"

	"github.com/hpart/hpart/internal/sweepfile"
	"github.com/hpart/hpart/model"
	hpart "github.com/hpart/hpart/runtime"
)

// measureResident fills in a row on managed memory: each device's time for the kernel alone, and
// for the transfers apart from it. A failure sets the row's Error.
func (s *survey) measureResident(c *call) {
	s.row.Partial = true
	release, err := c.manage()
	for d := 0; d < len(s.whole) && err == nil; d++ {
		if s.whole[d] <= max(hopelessFactor*slices.Min(s.whole), s.patience()) {
			err = s.timeResident(c, d)
		}
	}
	if err = errors.Join(err, release()); err != nil {
		s.row.Error = err.Error()
	} else if s.row.Best() == nil {
		s.row.Error = "no device ran the kernel: " + s.row.Points[0].Note
	}
}

// timeResident adds a device's point. The host has the data before and after.
func (s *survey) timeResident(c *call, d int) error {
	split := make([]int, len(s.whole))
	split[d] = 100
	s.row.Points = append(s.row.Points, sweepfile.Point{Split: split})
	p := &s.row.Points[len(s.row.Points)-1]

	c.reset()
	_, report, err := c.run(split, model.NoTactic) // which plans and allocates
	if err != nil {
		return err
	}
	if _, err := c.bringHome(); err != nil || s.refused(p, report) {
		return err
	}
	s.check(p)
	withUpload, _, err := c.run(split, model.NoTactic)
	if err != nil {
		return err
	}
	for len(p.Seconds) < 2 || len(p.Seconds) < usualRepeats && float64(len(p.Seconds))*p.Median() < short {
		if err := s.take(p, false); err != nil {
			return err
		}
	}
	p.Devices[d].Seconds = nil // the graph reports none
	download, err := c.bringHome()
	if !s.row.Machine.Devices[d].HostMemory {
		p.Upload = significant(max(withUpload.Seconds()-p.Median(), 0))
		p.Download = significant(download.Seconds())
	}
	return err
}

// manage makes the call's buffers managed memory, until release.
func (c *call) manage() (release func() error, err error) {
	var managed [][]byte
	release = func() (err error) {
		for _, buffer := range managed {
			err = errors.Join(err, hpart.Free(c.ctx, buffer))
		}
		return err
	}
	for _, buffer := range c.buffers {
		if len(buffer) == 0 {
			continue
		}
		if err := hpart.Manage(c.ctx, buffer); err != nil {
			return release, err
		}
		managed = append(managed, buffer)
	}
	return release, nil
}

// bringHome fetches what the devices wrote to managed buffers, and voids their copies.
func (c *call) bringHome() (time.Duration, error) {
	var uses []hpart.Use
	for _, buffer := range c.buffers {
		if len(buffer) > 0 {
			uses = append(uses, hpart.Writes(buffer))
		}
	}
	start := time.Now()
	err := c.ctx.Acquire(uses...)
	return time.Since(start), err
}
