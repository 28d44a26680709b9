package launch

import (
	"github.com/hpart/hpart/compiler/artifact"
	"github.com/hpart/hpart/compiler/region"
)

// Region returns the launch as the analysis sees it, without the buffers' contents.
func (l *Launch) Region() *region.Launch {
	r := &region.Launch{Dims: l.Dims, Args: make([]region.Arg, len(l.Args))}
	for d := range r.Global {
		r.Global[d] = int64(max(l.Range.Global[d], 1))
		r.Offset[d] = int64(l.Range.Offset[d])
		r.Local[d] = max(int64(l.Range.Local[d]), l.Kernel.RequiredLocal[d], 1)
	}
	for i, a := range l.Args {
		r.Places = append(r.Places, region.Place{Buffer: a.Owner})
		arg := &r.Args[i]
		arg.Size = int64(len(a.Data) + a.LocalBytes)
		switch a.Kind {
		case artifact.Value:
			arg.Data = a.Data
		case artifact.Sampler:
			arg.Data = a.samplerData
		case artifact.Image:
			arg.Image = [4]int64{int64(a.Image.Width), int64(a.Image.Height), int64(a.Image.Depth), int64(a.Image.PixelSize())}
		}
	}
	return r
}

// RegionWithContents is Region with the contents of the buffers that the launch cannot write.
func (l *Launch) RegionWithContents() *region.Launch {
	written := make([]bool, len(l.Args))
	for _, a := range l.Kernel.Accesses {
		if a.Kind != artifact.Read {
			written[l.Args[a.Param].Owner] = true
		}
	}
	r := l.Region()
	for i, a := range l.Args {
		if a.IsBuffer() && !written[a.Owner] {
			r.Args[i].Data = a.Data
		}
	}
	return r
}
