package guard

import "sync"

// A queuePool keeps a domain's queues for ever. pocld 6.0 can crash if a queue is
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
		p.kinds = map[uintptr]queueKind{}
		p.idle = map[queueKind][]uintptr{}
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
func (p *queuePool) take(kind queueKind) uintptr {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[kind]
	if len(idle) == 0 {
		return 0
	}
	p.idle[kind] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// createQueue takes the arguments of clCreateCommandQueue.
func (g *guard) createQueue(d *domain, function uintptr, args []uintptr) uintptr {
	kind := queueKind{device: args[1], properties: args[2]}
	queue := d.queues.take(kind)
	if queue != 0 {
		g.count(d, queue, 1)
		store[int32](args[len(args)-1], 0)
		return queue
	}
	queue = g.create(d, function, args)
	if queue != 0 {
		d.queues.add(queue, kind)
	}
	return queue
}
