package dropin

import (
	"maps"
	"slices"
	"strings"

	"github.com/hpart/hpart/cmd/internal/dropin/cl"
	"github.com/hpart/hpart/internal/icd"
)

func theDevice() handle { return pointerTo(shim.Device) }

func checkDevice(device handle) error {
	if device != theDevice() {
		return cl.InvalidDevice
	}
	return nil
}

// checkDevices checks a list that may be empty.
func checkDevices(devices list[handle]) error {
	if !devices.isSound() {
		return cl.InvalidValue
	}
	if slices.ContainsFunc(devices.items(), func(d handle) bool { return d != theDevice() }) {
		return cl.InvalidDevice
	}
	return nil
}

func checkPlatform(platform handle) error {
	if platform != pointerTo(shim.Platform) {
		return cl.InvalidPlatform
	}
	return nil
}

func getDeviceInfo(q query) error {
	if err := checkDevice(q.object); err != nil {
		return err
	}
	return q.answer(machine.properties[q.name])
}

// A nameVersion is a cl_name_version.
type nameVersion struct {
	Version uint32
	Name    [64]byte
}

func version(major, minor uint32) uint32 { return major<<22 | minor<<12 }

func versioned(v uint32, names ...string) []nameVersion {
	all := make([]nameVersion, len(names))
	for i, name := range names {
		all[i].Version = v
		copy(all[i].Name[:], name)
	}
	return all
}

// features returns those whose macros the compiler defines, so that the host's code and its kernels agree.
func (l *limits) features() (extensions, features []string) {
	extensions = []string{
		"cl_khr_icd", "cl_khr_byte_addressable_store", "cl_khr_global_int32_base_atomics", "cl_khr_global_int32_extended_atomics",
		"cl_khr_local_int32_base_atomics", "cl_khr_local_int32_extended_atomics", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics",
	}
	features = []string{"__opencl_c_int64"}
	if l.doubles {
		extensions = append(extensions, "cl_khr_fp64")
		features = append(features, "__opencl_c_fp64")
	}
	if l.images {
		extensions = append(extensions, "cl_khr_3d_image_writes")
		features = append(features, "__opencl_c_images")
	}
	return extensions, features
}

const (
	queueProperties = cl.QueueOutOfOrderExecModeEnable | cl.QueueProfilingEnable
	// groupMultiple suits a warp, a wavefront and native code's vectors.
	groupMultiple = 32
)

// describe returns every property of the device. It names no vendor, so that libraries choose portable code.
func (m *openMachine) describe() map[uint32]any {
	l := &m.limits
	extensions, features := l.features()
	const ieee = cl.FpDenorm | cl.FpInfNan | cl.FpRoundToNearest | cl.FpRoundToZero | cl.FpRoundToInf | cl.FpFma
	languages := slices.Concat(versioned(version(1, 0), "OpenCL C"), versioned(version(1, 1), "OpenCL C"),
		versioned(version(1, 2), "OpenCL C"), versioned(version(3, 0), "OpenCL C"))
	properties := map[uint32]any{
		cl.DeviceType:     uint64(cl.DeviceTypeGpu),
		cl.DeviceName:     icd.PlatformName,
		cl.DeviceVendor:   icd.PlatformName,
		cl.DeviceVendorId: uint32(0),
		cl.DevicePlatform: pointerTo(shim.Platform),
		cl.DeviceProfile:  "FULL_PROFILE",
		// Programs key their caches of binaries on this.
		cl.DriverVersion:               "1.0." + m.builder.Cache.Compiler,
		cl.DeviceVersion:               "OpenCL 3.0 hpart",
		cl.DeviceNumericVersion:        version(3, 0),
		cl.DeviceOpenclCVersion:        "OpenCL C 1.2 hpart",
		cl.DeviceOpenclCAllVersions:    languages,
		cl.DeviceOpenclCFeatures:       versioned(version(3, 0), features...),
		cl.DeviceExtensions:            strings.Join(extensions, " "),
		cl.DeviceExtensionsWithVersion: versioned(version(1, 0), extensions...),
		// It has passed none.
		cl.DeviceLatestConformanceVersionPassed: "v0000-01-01-00",

		cl.DeviceAvailable:                true,
		cl.DeviceCompilerAvailable:        true,
		cl.DeviceLinkerAvailable:          true,
		cl.DeviceEndianLittle:             true,
		cl.DevicePreferredInteropUserSync: true,
		cl.DeviceAddressBits:              uint32(64),
		cl.DeviceReferenceCount:           uint32(1),
		cl.DeviceExecutionCapabilities:    uint64(cl.ExecKernel),
		cl.DeviceQueueOnHostProperties:    uint64(queueProperties),
		cl.DeviceProfilingTimerResolution: 1,
		cl.DevicePartitionProperties:      uint64(0),
		cl.DeviceSingleFpConfig:           m.common(cl.DeviceSingleFpConfig, ieee|cl.FpCorrectlyRoundedDivideSqrt),
		cl.DeviceDoubleFpConfig:           ieee * uint64(boolean(l.doubles)),
		cl.DeviceAtomicMemoryCapabilities: uint64(cl.DeviceAtomicOrderRelaxed | cl.DeviceAtomicScopeWorkGroup),
		cl.DeviceAtomicFenceCapabilities:  uint64(cl.DeviceAtomicOrderRelaxed | cl.DeviceAtomicOrderAcqRel | cl.DeviceAtomicScopeWorkGroup),

		cl.DeviceMaxComputeUnits:                uint32(l.computeUnits),
		cl.DeviceMaxClockFrequency:              uint32(l.clockMHz),
		cl.DeviceMaxWorkItemDimensions:          uint32(3),
		cl.DeviceMaxWorkItemSizes:               sizes(l.groupSizes),
		cl.DeviceMaxWorkGroupSize:               l.group,
		cl.DevicePreferredWorkGroupSizeMultiple: groupMultiple,
		cl.DeviceMaxParameterSize:               m.least(cl.DeviceMaxParameterSize, 4096),
		cl.DevicePrintfBufferSize:               m.least(cl.DevicePrintfBufferSize, 1<<20),

		cl.DeviceGlobalMemSize:          l.memory,
		cl.DeviceMaxMemAllocSize:        l.allocation,
		cl.DeviceLocalMemSize:           l.localMemory,
		cl.DeviceLocalMemType:           uint32(m.localMemoryType()),
		cl.DeviceHostUnifiedMemory:      l.hostMemory,
		cl.DeviceMemBaseAddrAlign:       uint32(8 * l.alignment),
		cl.DeviceMinDataTypeAlignSize:   uint32(128),
		cl.DeviceGlobalMemCacheType:     uint32(cl.ReadWriteCache),
		cl.DeviceGlobalMemCachelineSize: uint32(m.least(cl.DeviceGlobalMemCachelineSize, 64)),
		cl.DeviceGlobalMemCacheSize:     m.least(cl.DeviceGlobalMemCacheSize, 1<<20),
		cl.DeviceMaxConstantBufferSize:  l.constant,
		cl.DeviceMaxConstantArgs:        uint32(m.least(cl.DeviceMaxConstantArgs, 64)),
		cl.DeviceSvmCapabilities:        l.shared,

		cl.DeviceImageSupport:       l.images,
		cl.DeviceMaxReadImageArgs:   uint32(m.least(cl.DeviceMaxReadImageArgs, 128)),
		cl.DeviceMaxWriteImageArgs:  uint32(m.least(cl.DeviceMaxWriteImageArgs, 128)),
		cl.DeviceMaxSamplers:        uint32(m.least(cl.DeviceMaxSamplers, 16)),
		cl.DeviceImage2DMaxWidth:    l.image2D[0],
		cl.DeviceImage2DMaxHeight:   l.image2D[1],
		cl.DeviceImage3DMaxWidth:    l.image3D[0],
		cl.DeviceImage3DMaxHeight:   l.image3D[1],
		cl.DeviceImage3DMaxDepth:    l.image3D[2],
		cl.DeviceImageMaxBufferSize: l.imageBuffer,
		cl.DeviceImageMaxArraySize:  l.imageArray,
	}
	maps.Copy(properties, absentFeatures())
	// Native code makes vectors of work-items, and GPUs have none, so kernels do best with scalars.
	for _, name := range []uint32{
		cl.DevicePreferredVectorWidthChar, cl.DevicePreferredVectorWidthShort, cl.DevicePreferredVectorWidthInt,
		cl.DevicePreferredVectorWidthLong, cl.DevicePreferredVectorWidthFloat, cl.DeviceNativeVectorWidthChar,
		cl.DeviceNativeVectorWidthShort, cl.DeviceNativeVectorWidthInt, cl.DeviceNativeVectorWidthLong, cl.DeviceNativeVectorWidthFloat,
	} {
		properties[name] = uint32(1)
	}
	properties[cl.DevicePreferredVectorWidthDouble] = boolean(l.doubles)
	properties[cl.DeviceNativeVectorWidthDouble] = boolean(l.doubles)
	return properties
}

func (m *openMachine) localMemoryType() int {
	if m.best == nil || m.best.isCPU {
		return cl.Global
	}
	return cl.Local
}

// sizes returns an array of three size_t.
func sizes[T int | int64](v [3]T) [3]uint64 {
	return [3]uint64{uint64(v[0]), uint64(v[1]), uint64(v[2])}
}

// absentFeatures returns the properties of the optional features that the device lacks.
func absentFeatures() map[uint32]any {
	properties := map[uint32]any{}
	set := func(nothing any, names ...uint32) {
		for _, name := range names {
			properties[name] = nothing
		}
	}
	set("", cl.DeviceBuiltInKernels, cl.DeviceIlVersion)
	set([]byte{}, cl.DeviceBuiltInKernelsWithVersion, cl.DeviceIlsWithVersion, cl.DevicePartitionType)
	set(false, cl.DeviceErrorCorrectionSupport, cl.DevicePipeSupport, cl.DeviceGenericAddressSpaceSupport,
		cl.DeviceNonUniformWorkGroupSupport, cl.DeviceWorkGroupCollectiveFunctionsSupport, cl.DeviceSubGroupIndependentForwardProgress)
	set(uint32(0), cl.DevicePreferredVectorWidthHalf, cl.DeviceNativeVectorWidthHalf, cl.DevicePartitionMaxSubDevices,
		cl.DeviceImagePitchAlignment, cl.DeviceImageBaseAddressAlignment, cl.DeviceMaxReadWriteImageArgs, cl.DeviceMaxNumSubGroups,
		cl.DeviceQueueOnDevicePreferredSize, cl.DeviceQueueOnDeviceMaxSize, cl.DeviceMaxOnDeviceQueues, cl.DeviceMaxOnDeviceEvents,
		cl.DeviceMaxPipeArgs, cl.DevicePipeMaxActiveReservations, cl.DevicePipeMaxPacketSize, cl.DevicePreferredPlatformAtomicAlignment,
		cl.DevicePreferredGlobalAtomicAlignment, cl.DevicePreferredLocalAtomicAlignment)
	set(uint64(0), cl.DeviceHalfFpConfig, cl.DeviceParentDevice, cl.DevicePartitionAffinityDomain, cl.DeviceMaxGlobalVariableSize,
		cl.DeviceGlobalVariablePreferredTotalSize, cl.DeviceQueueOnDeviceProperties, cl.DeviceDeviceEnqueueCapabilities)
	return properties
}
