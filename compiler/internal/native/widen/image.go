package widen

import (
	"strconv"

	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/uniform"
)

// linearFilter is CLK_FILTER_LINEAR.
const linearFilter = 0x20

// IsRow reports whether the lanes of an access to an image have neighbouring pixels of one row.
func IsRow(s *ir.Stmt, shapes *uniform.Info) bool {
	at := s.Coordinates()
	return shapes.Of(at[0]) == uniform.Shape{Stride: 1} && shapes.Of(at[1]).Uniform() && shapes.Of(at[2]).Uniform()
}

// Fetches returns how many pixels an access to an image may reach for each work-item.
func Fetches(s *ir.Stmt) int {
	if sampler := s.Args[1]; !s.Coordinates()[0].Type.IsFloat() || sampler.Op == ir.Const && sampler.Aux&linearFilter == 0 {
		return 1
	}
	dims, _ := strconv.Atoi(s.Name) // lowering wrote it
	return 1 << dims
}
