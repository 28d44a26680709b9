package access

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/types"
	"github.com/hpart/hpart/internal/sym"
)

// An image is treated as a buffer of its pixels, packed row after row. A write touches one
// pixel, and a read the whole rows that its coordinates and its sampler can reach.

const pixelBytes = 3 // the Value of an ImageSize that is the size of a pixel

const normalizedCoordinates = 1 // CLK_NORMALIZED_COORDS_TRUE

func (a *analysis) imageSize(image *object, which int) *sym.Expr {
	return a.New(sym.Node{Op: sym.ImageSize, Index: int32(image.param), Value: int64(which)})
}

func (a *analysis) image(c *types.Call, args []value) value {
	target, ok := args[0].pointer.single()
	kind := c.Args[0].Type().Image
	switch {
	case c.Builtin.Class == types.ClassImageQuery:
		if ok {
			return a.imageQuery(c, target.object, kind)
		}
	case !ok:
		a.refuse(c.NameTok, "an image that is chosen at run time")
	case c.Builtin.Class == types.ClassImageWrite && len(args) == 3 && !kind.MSAA:
		a.count(artifact.ImageAccess, 1)
		a.writePixel(c, target.object, kind, args[1])
	case c.Builtin.Class == types.ClassImageWrite:
		a.refuse(c.NameTok, "a write to a level or sample of an image")
	default:
		a.count(artifact.ImageAccess, 1)
		a.readRows(c, target.object, kind, args)
	}
	return a.anything(c.Type())
}

func (a *analysis) wholeImage(image *object, kind artifact.AccessKind, tok int) record {
	size := a.imageSize(image, pixelBytes)
	for d := range 3 {
		size = a.Op(sym.Mul, size, a.imageSize(image, d))
	}
	f := sym.Formulas{Offset: a.Const(0), Size: size, Guard: a.Const(1)}
	if kind == artifact.Write {
		f.Size = a.imageSize(image, pixelBytes)
		f.Offset = a.Op(sym.Mul, a.unknown(sym.Long), f.Size)
	}
	return record{Access: artifact.Access{Kind: kind, Partial: true, Formulas: f}, object: image, space: types.Global, grain: 1, tok: tok}
}

func isReadableImage(p *types.Var) bool {
	return p.Type.Kind == types.Image && p.Type.Access&types.Read != 0
}

// samplerValue returns the sampler whose CLK_ flags are bits.
func samplerValue(bits *sym.Expr) value { return value{parts: []part{{typ: sym.Int, x: bits}}} }

// readRows records a read. The row of an image that has only one is a pixel.
func (a *analysis) readRows(c *types.Call, image *object, kind *types.ImageType, args []value) {
	r := a.wholeImage(image, artifact.Read, c.NameTok)
	last := len(args) - 1
	sampled := c.Args[1].Type().Kind == types.Sampler
	if kind.MSAA || last > 2 || last == 2 && !sampled {
		a.records = append(a.records, r) // a level or a sample is given
		return
	}
	sampler := a.Const(0) // integer coordinates, clamped to the edge
	if sampled {
		sampler = a.extract(args[1].parts, 0, types.Basic(types.Int)).x
	}
	axes := kind.Dims
	if kind.Array {
		axes++
	}
	r.Size = a.imageSize(image, pixelBytes)
	first := 0
	if axes > 1 {
		r.Size = a.Op(sym.Mul, r.Size, a.imageSize(image, 0))
		first = 1
	}
	row, t := a.Const(0), c.Args[last].Type()
	for d := axes - 1; d >= first; d-- {
		n := sym.Node{Op: sym.Sample, Type: sym.Int, Y: a.imageSize(image, d), Z: sampler}
		switch {
		case t.Scalar().IsInteger():
			n.X = a.lane(args[last], t, d)
		case d == kind.Dims:
			n.X = a.rounded(a.floatLane(args[last], t, d), sym.Int)
		default:
			n.Type = floatType(t.Scalar())
			n.X = a.someFloat(a.floatLane(args[last], t, d), t.Scalar())
		}
		if d == kind.Dims {
			// No sampler should apply to a layer, but PoCL scales it as a normalised coordinate.
			n.Z = a.Op(sym.BitAnd, sampler, a.Const(normalizedCoordinates))
		}
		row = a.Op(sym.Add, a.Op(sym.Mul, row, n.Y), a.New(n))
	}
	r.Offset = a.Op(sym.Mul, row, r.Size)
	r.Guard = a.guard
	a.records = append(a.records, r)
}

func (a *analysis) writePixel(c *types.Call, image *object, kind *types.ImageType, coordinate value) {
	dims, guard, index := kind.Dims, a.guard, a.Const(0)
	if kind.Array {
		dims++
	}
	for d := dims - 1; d >= 0; d-- {
		x, size := a.lane(coordinate, c.Args[1].Type(), d), a.imageSize(image, d)
		if d == kind.Dims {
			// A layer is clamped, where a pixel outside the image is not written.
			x = a.Op(sym.Min, a.Op(sym.Max, x, a.Const(0)), a.Op(sym.Sub, size, a.Const(1)))
		} else {
			guard = a.Op(sym.And, a.Op(sym.And, guard, a.Not(a.Op(sym.Less, x, a.Const(0)))), a.Op(sym.Less, x, size))
		}
		index = a.Op(sym.Add, a.Op(sym.Mul, index, size), x)
	}
	size := a.imageSize(image, pixelBytes)
	pixel := sym.Formulas{Offset: a.Op(sym.Mul, index, size), Size: size, Guard: guard}
	a.records = append(a.records, record{
		Access: artifact.Access{Kind: artifact.Write, Formulas: pixel},
		object: image, space: types.Global, grain: 1, tok: c.NameTok,
	})
}

func (a *analysis) imageQuery(c *types.Call, image *object, kind *types.ImageType) value {
	size := func(d int) value {
		return value{x: a.Wrap(intType(c.Type().Scalar()), a.imageSize(image, d))}
	}
	switch c.Builtin.Name {
	case "get_image_width":
		return size(0)
	case "get_image_height":
		return size(1)
	case "get_image_depth":
		return size(2)
	case "get_image_array_size":
		return size(kind.Dims)
	case "get_image_dim":
		return a.lanes(c.Type(), func(d int) *sym.Expr {
			if d == 3 {
				return a.Const(0)
			}
			return size(d).x
		})
	}
	return a.anything(c.Type())
}
