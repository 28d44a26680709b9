package opencl

import "sync"

// A queuePool keeps a site's queues for ever. pocld 6.0 can crash if a queue is
// freed just after any command has ended.
type queuePool struct {
	mu    sync.Mutex
	kinds map[uintptr]queueKind
	idle  map[queueKind][]uintptr
}

type queueKind struct{ device, properties uintptr }

func (p *queuePool) add(queue uintptr, kind queueKind) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kinds == nil {
		p.kinds, p.idle = map[uintptr]queueKind{}, map[queueKind][]uintptr{}
	}
	p.kinds[queue] = kind
}

// put gives back a queue that was added.
func (p *queuePool) put(queue uintptr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	kind := p.kinds[queue]
	p.idle[kind] = append(p.idle[kind], queue)
}

// take returns an idle queue, or 0.
func (p *queuePool) take(kind queueKind) (queue uintptr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if idle := p.idle[kind]; len(idle) > 0 {
		queue, p.idle[kind] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	return queue
}

// createQueue takes the arguments of clCreateCommandQueue.
func (c *cluster) createQueue(s *site, function uintptr, args []uintptr) uintptr {
	kind := queueKind{device: args[1], properties: args[2]}
	if queue := s.queues.take(kind); queue != 0 {
		c.count(s, queue, 1)
		store[int32](args[len(args)-1], 0)
		return queue
	}
	queue := c.create(s, function, args)
	if queue != 0 {
		s.queues.add(queue, kind)
	}
	return queue
}
