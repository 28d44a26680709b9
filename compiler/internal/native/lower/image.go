package lower

import (
	"strconv"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/types"
)

var imageSizes = [...]string{"width", "height", "depth"}

func (l *lowering) image(c *types.Call, args [][]*ir.Value) []*ir.Value {
	kind, handle := c.Args[0].Type().Image, args[0][0]
	if handle.Op != ir.Handle {
		l.refuse("the image is chosen as the kernel runs")
	}
	sampled := len(args) > 1 && c.Args[1].Type().Kind == types.Sampler
	if kind.MSAA || len(args) > 3 || len(args) == 3 && !sampled && c.Builtin.Class == types.ClassImageRead {
		l.refuse("%s with levels or samples needs an OpenCL driver", c.Builtin.Name)
	}
	switch c.Builtin.Class {
	case types.ClassImageQuery:
		return l.imageQuery(c, handle, kind)
	case types.ClassImageWrite:
		channels := make([]*ir.Value, 4)
		for i := range channels {
			channels[i] = l.Typed(ir.Bitcast, ir.I32, lane(args[2], i))
		}
		l.emit(ir.WriteImage, append(append([]*ir.Value{handle}, l.coordinates(handle, kind, args[1])[:3]...), channels...)...)
		return nil
	}
	sampler := l.Int(ir.I32, 0)
	if sampled {
		sampler = args[1][0]
	}
	read := l.emit(ir.ReadImage, append([]*ir.Value{handle, sampler}, l.coordinates(handle, kind, args[len(args)-1])...)...)
	read.Name = strconv.Itoa(kind.Dims)
	channels := []*ir.Value{l.Result(read, ir.I32), l.Result(read, ir.I32), l.Result(read, ir.I32), l.Result(read, ir.I32)}
	t := c.Type().Scalar()
	return lanewise(c.Type(), func(i int) *ir.Value { return l.round(l.Typed(ir.Bitcast, heldType(t), channels[i]), t) })
}

// coordinates returns three integers, the last of which may be an array's layer, or three floats and the layer.
func (l *lowering) coordinates(handle *ir.Value, kind *types.ImageType, given []*ir.Value) []*ir.Value {
	t := given[0].Type
	all := []*ir.Value{l.Const(t, 0), l.Const(t, 0), l.Const(t, 0)}
	copy(all, given[:kind.Dims])
	layer := l.Int(ir.I32, 0)
	if kind.Array {
		layer = given[kind.Dims]
		if t.IsFloat() {
			layer = l.Typed(ir.ConvertS, ir.I32, l.Op(ir.Rint, l.Op(ir.MinS, layer, l.Float(t, 1<<30))))
		}
		last := l.OpInt(ir.Add, l.imageMember(handle, imageSizes[kind.Dims]), -1)
		layer = l.OpInt(ir.MaxS, l.Op(ir.MinS, layer, last), 0)
	}
	if t.IsFloat() {
		return append(all, layer)
	}
	if kind.Array {
		all[kind.Dims] = layer
	}
	return all
}

func (l *lowering) imageMember(handle *ir.Value, name string) *ir.Value {
	query := l.emit(ir.QueryImage, handle)
	query.Name = name
	return l.Result(query, ir.I32)
}

func (l *lowering) imageQuery(c *types.Call, handle *ir.Value, kind *types.ImageType) []*ir.Value {
	var member string
	switch name := c.Builtin.Name; name {
	case "get_image_dim":
		return lanewise(c.Type(), func(i int) *ir.Value {
			if i >= kind.Dims {
				return l.Int(ir.I32, 0)
			}
			return l.imageMember(handle, imageSizes[i])
		})
	case "get_image_array_size":
		member = imageSizes[min(kind.Dims, 2)]
	case "get_image_channel_order":
		member = "order"
	case "get_image_channel_data_type":
		member = "type"
	case "get_image_width", "get_image_height", "get_image_depth":
		member = name[len("get_image_"):]
	default:
		l.refuse("%s needs an OpenCL driver", name)
	}
	return []*ir.Value{l.Typed(ir.ConvertU, heldType(c.Type()), l.imageMember(handle, member))}
}
