package dropin

import (
	"maps"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/cmd/internal/dropin/driver"
)

type sampler struct {
	object
	context *context
	driver.Sampler
	properties []uint64
}

func (*sampler) invalid() cl.Status { return cl.InvalidSampler }

func (s *sampler) destroy() { drop(s.context) }

func newSampler(contextHandle handle, s driver.Sampler, properties []uint64) (handle, error) {
	c, err := find[*context](contextHandle)
	switch {
	case err != nil:
		return 0, err
	case !machine.limits.images:
		return 0, cl.InvalidOperation
	case s.Normalized > 1 || s.Addressing < cl.AddressNone || s.Addressing > cl.AddressMirroredRepeat:
		return 0, cl.InvalidValue
	case s.Filter != cl.FilterNearest && s.Filter != cl.FilterLinear:
		return 0, cl.InvalidValue
	}
	return publish(&sampler{context: hold(c), Sampler: s, properties: properties}), nil
}

func createSampler(a struct {
	context handle
	driver.Sampler
}) (handle, error) {
	return newSampler(a.context, a.Sampler, []uint64{})
}

func createSamplerWithProperties(a struct {
	context    handle
	properties *uint64
}) (handle, error) {
	properties := readProperties(a.properties)
	given := byName(properties, cl.SamplerNormalizedCoords, cl.SamplerAddressingMode, cl.SamplerFilterMode)
	if given == nil {
		return 0, cl.InvalidValue
	}
	values := map[uint64]uint64{cl.SamplerNormalizedCoords: 1, cl.SamplerAddressingMode: cl.AddressClamp, cl.SamplerFilterMode: cl.FilterNearest}
	maps.Copy(values, given)
	return newSampler(a.context, driver.Sampler{
		Normalized: uint32(values[cl.SamplerNormalizedCoords]),
		Addressing: uint32(values[cl.SamplerAddressingMode]),
		Filter:     uint32(values[cl.SamplerFilterMode]),
	}, properties)
}

func getSamplerInfo(q query) error {
	s, err := find[*sampler](q.object)
	if err != nil {
		return err
	}
	return q.answer(map[uint32]any{
		cl.SamplerReferenceCount:   s.referenceCount(),
		cl.SamplerContext:          s.context.handle,
		cl.SamplerNormalizedCoords: s.Normalized,
		cl.SamplerAddressingMode:   s.Addressing,
		cl.SamplerFilterMode:       s.Filter,
		cl.SamplerProperties:       s.properties,
	}[q.name])
}
