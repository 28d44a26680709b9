package lower

// Sub-groups. A work-group is one sub-group, so its functions are the work-group's.

import (
	"strings"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

func (l *lowering) subGroup(c *types.Call, args [][]*ir.Value) []*ir.Value {
	if l.subGroupSize != 0 {
		l.refuse("the kernel requires sub-groups of %d work-items", l.subGroupSize)
	}
	if value := l.subGroupQuery(c.Builtin.Name); value != nil {
		return []*ir.Value{l.narrow(value)}
	}
	name := strings.TrimPrefix(c.Builtin.Name, "sub_group_")
	isCollective := name == "all" || name == "any" || name == "broadcast" || strings.HasPrefix(name, "reduce_") || strings.HasPrefix(name, "scan_")
	if name != "barrier" && (!isCollective || c.Type().Kind == types.Vector || c.Type().IsInteger() && c.Type().Size() < 4) {
		l.refuse("%s needs an OpenCL driver", c.Builtin.Name)
	}
	meeting := l.emit(ir.Barrier)
	meeting.Name = c.Builtin.Name
	switch name {
	case "barrier":
		return nil
	case "broadcast":
		return l.collective(name, c.Type(), args[0][0], l.Typed(ir.ConvertU, ir.I64, args[1][0]))
	}
	return l.collective(name, c.Type(), args[0][0], nil)
}

// subGroupQuery returns the value of a function such as get_sub_group_id, or nil for any other.
func (l *lowering) subGroupQuery(name string) *ir.Value {
	switch name {
	case "get_sub_group_size":
		return l.groupSize(ir.LocalSize)
	case "get_max_sub_group_size":
		return l.groupSize(ir.EnqueuedSize)
	case "get_num_sub_groups", "get_enqueued_num_sub_groups":
		return l.Int(ir.I64, 1)
	case "get_sub_group_id":
		return l.Int(ir.I64, 0)
	case "get_sub_group_local_id":
		return l.linear(ir.LocalID, ir.LocalSize)
	}
	return nil
}
