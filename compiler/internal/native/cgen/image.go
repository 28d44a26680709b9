package cgen

// Reads and writes of images, through the functions of image.h.

import (
	"fmt"
	"slices"

	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/internal/native/ir"
	"github.com/hpart/hpart/compiler/internal/native/widen"
)

// maxInlinedFetches bounds the fetches of pixels that a build inlines. Each takes the C compiler about 20 ms.
const maxInlinedFetches = 32

// image returns the address of the kernel's own copy of the description of the image that s accesses.
func (p *printer) image(s *ir.Stmt) string {
	param := s.Args[0].Aux
	name := fmt.Sprintf("%s_i%d", identifier(p.Params[param]), param)
	definition := fmt.Sprintf("const image %s = image_of(launch, %d);", name, param)
	if !slices.Contains(p.arguments, definition) {
		p.arguments = append(p.arguments, definition)
	}
	return "&" + name
}

func (p *printer) imageVectors(values []*ir.Value) (text string) {
	for _, v := range values {
		kind := "vi32"
		if v.Type.IsFloat() {
			kind = "vf32"
		}
		text += fmt.Sprintf("(%s)%s, ", kind, p.vector(v))
	}
	return text
}

// coordinates returns the end of the name of the function that makes an access, and its coordinates.
func (p *printer) coordinates(s *ir.Stmt) (suffix, text string) {
	at := s.Coordinates()
	p.fetches += widen.Fetches(s)
	switch {
	case widen.IsRow(s, p.Shapes):
		return "_row", fmt.Sprintf("%s + u * LANES, %s, %s, ", p.scalar(at[0]), p.scalar(at[1]), p.scalar(at[2]))
	case at[0].Type.IsFloat():
		return "_f", p.imageVectors(at)
	}
	return "_i", p.imageVectors(at)
}

// imageAccess uses vectors even for one work-item at a time.
func (p *printer) imageAccess(s *ir.Stmt, mask string) {
	p.headers["image.h"] = true
	each, lane := "EACH(%s)", ""
	if p.native.Scalar != nil {
		each, lane, mask = "{ %s; }", "[0]", "first_lanes(1)"
	}
	number, _ := p.report(p.Params[s.Args[0].Aux], []artifact.Pos{s.Pos})
	suffix, at := p.coordinates(s)
	if s.Kind == ir.WriteImage {
		channels := p.imageVectors(s.Args[len(s.Args)-4:])
		p.line(each, fmt.Sprintf("if (write_image%s(%s, %s%s%s)) report(&launch->bad_write, %d)", suffix, p.image(s), at, channels, mask, number))
		return
	}
	text := fmt.Sprintf("vi32 c_[4]; if (read_image%s(c_, %s, %s, %s, %s%s)) report(&launch->bad_read, %d)",
		suffix, p.image(s), p.scalar(s.Args[1]), s.Name, at, mask, number)
	for i, result := range s.Results {
		p.declare(result)
		text += fmt.Sprintf("; %s = ((vu32)c_[%d])%s", p.operand(result, p.varies(result)), i, lane)
	}
	p.line(each, text)
}
