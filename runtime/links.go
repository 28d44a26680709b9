package hpart

import (
	"time"

	"github.com/hpart/hpart/model"
	"github.com/hpart/hpart/runtime/internal/remote/link"
)

// MeasureLinks times plain transfers to and from each of the context's nodes, alone,
// several at once, and to all nodes at once; and between them, if they are peers. It
// takes about as long as the budget says, and returns nil if there is no node. `hpart calibrate` keeps the result.
func (c *Context) MeasureLinks(budget time.Duration) (*model.Cluster, error) {
	e, err := c.enter()
	if err != nil {
		return nil, err
	}
	defer e.leave()
	return link.Measure(e.devices, e.cluster.peers, budget)
}
