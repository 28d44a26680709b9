package hpart

import (
	"slices"
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/model/cost"
	"github.com/hpart/hpart/runtime/internal/remote/link"
)

// Peers reports whether the context's nodes copy straight to each other.
func (c *Context) Peers() bool { return c != nil && c.engine != nil && c.engine.Peers() }

// ModelDevices returns the context's devices as the model sees them, with the rates
// that `hpart calibrate` measured.
func (c *Context) ModelDevices() []model.Calibration {
	if c == nil || c.engine == nil {
		return nil
	}
	return slices.Clone(c.engine.Calibrations())
}

// Platform returns the context's devices and their links as the cost model sees
// them, and each device's name there.
func (c *Context) Platform() (*cost.Platform, []string, error) {
	e, err := c.enter()
	if err != nil {
		return nil, nil, err
	}
	defer e.Leave()
	return e.Platform()
}

// MeasureLinks times plain transfers to and from each of the context's nodes, alone,
// several at once, and to all nodes at once; and between them, if they are peers. It
// takes about as long as the budget says, and returns nil if there is no node.
func (c *Context) MeasureLinks(budget time.Duration) (*model.Cluster, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer e.Leave()
	return link.Measure(e.Devices, e.Peers(), budget)
}
