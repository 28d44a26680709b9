package cl

// Values of cl_device_type.
const (
	DeviceTypeGpu    = 1 << 2
	DeviceTypeCustom = 1 << 4
	DeviceTypeAll    = 0xFFFFFFFF
)

// Values of cl_device_info.
const (
	DeviceType                                = 0x1000
	DeviceVendorId                            = 0x1001
	DeviceMaxComputeUnits                     = 0x1002
	DeviceMaxWorkItemDimensions               = 0x1003
	DeviceMaxWorkGroupSize                    = 0x1004
	DeviceMaxWorkItemSizes                    = 0x1005
	DevicePreferredVectorWidthChar            = 0x1006
	DevicePreferredVectorWidthShort           = 0x1007
	DevicePreferredVectorWidthInt             = 0x1008
	DevicePreferredVectorWidthLong            = 0x1009
	DevicePreferredVectorWidthFloat           = 0x100A
	DevicePreferredVectorWidthDouble          = 0x100B
	DeviceMaxClockFrequency                   = 0x100C
	DeviceAddressBits                         = 0x100D
	DeviceMaxReadImageArgs                    = 0x100E
	DeviceMaxWriteImageArgs                   = 0x100F
	DeviceMaxMemAllocSize                     = 0x1010
	DeviceImage2DMaxWidth                     = 0x1011
	DeviceImage2DMaxHeight                    = 0x1012
	DeviceImage3DMaxWidth                     = 0x1013
	DeviceImage3DMaxHeight                    = 0x1014
	DeviceImage3DMaxDepth                     = 0x1015
	DeviceImageSupport                        = 0x1016
	DeviceMaxParameterSize                    = 0x1017
	DeviceMaxSamplers                         = 0x1018
	DeviceMemBaseAddrAlign                    = 0x1019
	DeviceMinDataTypeAlignSize                = 0x101A
	DeviceSingleFpConfig                      = 0x101B
	DeviceGlobalMemCacheType                  = 0x101C
	DeviceGlobalMemCachelineSize              = 0x101D
	DeviceGlobalMemCacheSize                  = 0x101E
	DeviceGlobalMemSize                       = 0x101F
	DeviceMaxConstantBufferSize               = 0x1020
	DeviceMaxConstantArgs                     = 0x1021
	DeviceLocalMemType                        = 0x1022
	DeviceLocalMemSize                        = 0x1023
	DeviceErrorCorrectionSupport              = 0x1024
	DeviceProfilingTimerResolution            = 0x1025
	DeviceEndianLittle                        = 0x1026
	DeviceAvailable                           = 0x1027
	DeviceCompilerAvailable                   = 0x1028
	DeviceExecutionCapabilities               = 0x1029
	DeviceQueueOnHostProperties               = 0x102A
	DeviceName                                = 0x102B
	DeviceVendor                              = 0x102C
	DriverVersion                             = 0x102D
	DeviceProfile                             = 0x102E
	DeviceVersion                             = 0x102F
	DeviceExtensions                          = 0x1030
	DevicePlatform                            = 0x1031
	DeviceDoubleFpConfig                      = 0x1032
	DevicePreferredVectorWidthHalf            = 0x1034
	DeviceHostUnifiedMemory                   = 0x1035
	DeviceNativeVectorWidthChar               = 0x1036
	DeviceNativeVectorWidthShort              = 0x1037
	DeviceNativeVectorWidthInt                = 0x1038
	DeviceNativeVectorWidthLong               = 0x1039
	DeviceNativeVectorWidthFloat              = 0x103A
	DeviceNativeVectorWidthDouble             = 0x103B
	DeviceNativeVectorWidthHalf               = 0x103C
	DeviceOpenclCVersion                      = 0x103D
	DeviceLinkerAvailable                     = 0x103E
	DeviceBuiltInKernels                      = 0x103F
	DeviceImageMaxBufferSize                  = 0x1040
	DeviceImageMaxArraySize                   = 0x1041
	DeviceParentDevice                        = 0x1042
	DevicePartitionMaxSubDevices              = 0x1043
	DevicePartitionProperties                 = 0x1044
	DevicePartitionAffinityDomain             = 0x1045
	DevicePartitionType                       = 0x1046
	DeviceReferenceCount                      = 0x1047
	DevicePreferredInteropUserSync            = 0x1048
	DevicePrintfBufferSize                    = 0x1049
	DeviceImagePitchAlignment                 = 0x104A
	DeviceImageBaseAddressAlignment           = 0x104B
	DeviceMaxReadWriteImageArgs               = 0x104C
	DeviceMaxGlobalVariableSize               = 0x104D
	DeviceQueueOnDeviceProperties             = 0x104E
	DeviceQueueOnDevicePreferredSize          = 0x104F
	DeviceQueueOnDeviceMaxSize                = 0x1050
	DeviceMaxOnDeviceQueues                   = 0x1051
	DeviceMaxOnDeviceEvents                   = 0x1052
	DeviceSvmCapabilities                     = 0x1053
	DeviceGlobalVariablePreferredTotalSize    = 0x1054
	DeviceMaxPipeArgs                         = 0x1055
	DevicePipeMaxActiveReservations           = 0x1056
	DevicePipeMaxPacketSize                   = 0x1057
	DevicePreferredPlatformAtomicAlignment    = 0x1058
	DevicePreferredGlobalAtomicAlignment      = 0x1059
	DevicePreferredLocalAtomicAlignment       = 0x105A
	DeviceIlVersion                           = 0x105B
	DeviceMaxNumSubGroups                     = 0x105C
	DeviceSubGroupIndependentForwardProgress  = 0x105D
	DeviceNumericVersion                      = 0x105E
	DeviceExtensionsWithVersion               = 0x1060
	DeviceIlsWithVersion                      = 0x1061
	DeviceBuiltInKernelsWithVersion           = 0x1062
	DeviceAtomicMemoryCapabilities            = 0x1063
	DeviceAtomicFenceCapabilities             = 0x1064
	DeviceNonUniformWorkGroupSupport          = 0x1065
	DeviceOpenclCAllVersions                  = 0x1066
	DevicePreferredWorkGroupSizeMultiple      = 0x1067
	DeviceWorkGroupCollectiveFunctionsSupport = 0x1068
	DeviceGenericAddressSpaceSupport          = 0x1069
	DeviceOpenclCFeatures                     = 0x106F
	DeviceDeviceEnqueueCapabilities           = 0x1070
	DevicePipeSupport                         = 0x1071
	DeviceLatestConformanceVersionPassed      = 0x1072
	DeviceHalfFpConfig                        = 0x1033
)

// Values of cl_device_fp_config.
const (
	FpDenorm                     = 1 << 0
	FpInfNan                     = 1 << 1
	FpRoundToNearest             = 1 << 2
	FpRoundToZero                = 1 << 3
	FpRoundToInf                 = 1 << 4
	FpFma                        = 1 << 5
	FpCorrectlyRoundedDivideSqrt = 1 << 7
)

// Values of cl_device_mem_cache_type.
const (
	ReadWriteCache = 0x2
)

// Values of cl_device_local_mem_type.
const (
	Local  = 0x1
	Global = 0x2
)

// Values of cl_device_exec_capabilities.
const (
	ExecKernel = 1 << 0
)

// Values of cl_command_queue_properties.
const (
	QueueOutOfOrderExecModeEnable = 1 << 0
	QueueProfilingEnable          = 1 << 1
	QueueOnDevice                 = 1 << 2
	QueueOnDeviceDefault          = 1 << 3
)

// Values of cl_context_info.
const (
	ContextReferenceCount = 0x1080
	ContextDevices        = 0x1081
	ContextProperties     = 0x1082
	ContextNumDevices     = 0x1083
)

// Values of cl_context_properties.
const (
	ContextPlatform        = 0x1084
	ContextInteropUserSync = 0x1085
)

// Values of cl_device_svm_capabilities.
const (
	DeviceSvmFineGrainBuffer = 1 << 1
	DeviceSvmFineGrainSystem = 1 << 2
)

// Values of cl_command_queue_info.
const (
	QueueContext         = 0x1090
	QueueDevice          = 0x1091
	QueueReferenceCount  = 0x1092
	QueueProperties      = 0x1093
	QueueSize            = 0x1094
	QueueDeviceDefault   = 0x1095
	QueuePropertiesArray = 0x1098
)

// Values of cl_mem_flags.
const (
	MemReadWrite          = 1 << 0
	MemWriteOnly          = 1 << 1
	MemReadOnly           = 1 << 2
	MemUseHostPtr         = 1 << 3
	MemAllocHostPtr       = 1 << 4
	MemCopyHostPtr        = 1 << 5
	MemHostWriteOnly      = 1 << 7
	MemHostReadOnly       = 1 << 8
	MemHostNoAccess       = 1 << 9
	MemSvmFineGrainBuffer = 1 << 10
	MemKernelReadAndWrite = 1 << 12
)

// Values of cl_mem_migration_flags.
const (
	MigrateMemObjectHost             = 1 << 0
	MigrateMemObjectContentUndefined = 1 << 1
)

// Values of cl_channel_type.
const (
	UnormInt1010102 = 0x10E0
)

// Values of cl_mem_object_type.
const (
	MemObjectBuffer        = 0x10F0
	MemObjectImage2D       = 0x10F1
	MemObjectImage3D       = 0x10F2
	MemObjectImage2DArray  = 0x10F3
	MemObjectImage1D       = 0x10F4
	MemObjectImage1DArray  = 0x10F5
	MemObjectImage1DBuffer = 0x10F6
)

// Values of cl_mem_info.
const (
	MemType                = 0x1100
	MemFlags               = 0x1101
	MemSize                = 0x1102
	MemHostPtr             = 0x1103
	MemMapCount            = 0x1104
	MemReferenceCount      = 0x1105
	MemContext             = 0x1106
	MemAssociatedMemobject = 0x1107
	MemOffset              = 0x1108
	MemUsesSvmPointer      = 0x1109
	MemProperties          = 0x110A
)

// Values of cl_image_info.
const (
	ImageFormat       = 0x1110
	ImageElementSize  = 0x1111
	ImageRowPitch     = 0x1112
	ImageSlicePitch   = 0x1113
	ImageWidth        = 0x1114
	ImageHeight       = 0x1115
	ImageDepth        = 0x1116
	ImageArraySize    = 0x1117
	ImageBuffer       = 0x1118
	ImageNumMipLevels = 0x1119
	ImageNumSamples   = 0x111A
)

// Values of cl_addressing_mode.
const (
	AddressNone           = 0x1130
	AddressClamp          = 0x1132
	AddressMirroredRepeat = 0x1134
)

// Values of cl_filter_mode.
const (
	FilterNearest = 0x1140
	FilterLinear  = 0x1141
)

// Values of cl_sampler_info.
const (
	SamplerReferenceCount   = 0x1150
	SamplerContext          = 0x1151
	SamplerNormalizedCoords = 0x1152
	SamplerAddressingMode   = 0x1153
	SamplerFilterMode       = 0x1154
	SamplerProperties       = 0x1158
)

// Values of cl_map_flags.
const (
	MapRead                  = 1 << 0
	MapWrite                 = 1 << 1
	MapWriteInvalidateRegion = 1 << 2
)

// Values of cl_program_info.
const (
	ProgramReferenceCount          = 0x1160
	ProgramContext                 = 0x1161
	ProgramNumDevices              = 0x1162
	ProgramDevices                 = 0x1163
	ProgramSource                  = 0x1164
	ProgramBinarySizes             = 0x1165
	ProgramBinaries                = 0x1166
	ProgramNumKernels              = 0x1167
	ProgramKernelNames             = 0x1168
	ProgramIl                      = 0x1169
	ProgramScopeGlobalCtorsPresent = 0x116A
	ProgramScopeGlobalDtorsPresent = 0x116B
)

// Values of cl_program_build_info.
const (
	ProgramBuildStatus                  = 0x1181
	ProgramBuildOptions                 = 0x1182
	ProgramBuildLog                     = 0x1183
	ProgramBinaryType                   = 0x1184
	ProgramBuildGlobalVariableTotalSize = 0x1185
)

// Values of cl_program_binary_type.
const (
	ProgramBinaryTypeNone           = 0x0
	ProgramBinaryTypeCompiledObject = 0x1
	ProgramBinaryTypeLibrary        = 0x2
	ProgramBinaryTypeExecutable     = 0x4
)

// Values of cl_build_status.
const (
	BuildSuccess    = 0
	BuildNone       = -1
	BuildError      = -2
	BuildInProgress = -3
)

// Values of cl_kernel_info.
const (
	KernelFunctionName   = 0x1190
	KernelNumArgs        = 0x1191
	KernelReferenceCount = 0x1192
	KernelContext        = 0x1193
	KernelProgram        = 0x1194
	KernelAttributes     = 0x1195
)

// Values of cl_kernel_arg_info.
const (
	KernelArgAddressQualifier = 0x1196
	KernelArgAccessQualifier  = 0x1197
	KernelArgTypeName         = 0x1198
	KernelArgTypeQualifier    = 0x1199
	KernelArgName             = 0x119A
)

// Values of cl_kernel_arg_address_qualifier.
const (
	KernelArgAddressGlobal   = 0x119B
	KernelArgAddressLocal    = 0x119C
	KernelArgAddressConstant = 0x119D
	KernelArgAddressPrivate  = 0x119E
)

// Values of cl_kernel_arg_access_qualifier.
const (
	KernelArgAccessReadOnly  = 0x11A0
	KernelArgAccessWriteOnly = 0x11A1
	KernelArgAccessNone      = 0x11A3
)

// Values of cl_kernel_arg_type_qualifier.
const (
	KernelArgTypeNone  = 0
	KernelArgTypeConst = 1 << 0
)

// Values of cl_kernel_work_group_info.
const (
	KernelWorkGroupSize                  = 0x11B0
	KernelCompileWorkGroupSize           = 0x11B1
	KernelLocalMemSize                   = 0x11B2
	KernelPreferredWorkGroupSizeMultiple = 0x11B3
	KernelPrivateMemSize                 = 0x11B4
)

// Values of cl_kernel_exec_info.
const (
	KernelExecInfoSvmPtrs            = 0x11B6
	KernelExecInfoSvmFineGrainSystem = 0x11B7
)

// Values of cl_event_info.
const (
	EventCommandQueue           = 0x11D0
	EventCommandType            = 0x11D1
	EventReferenceCount         = 0x11D2
	EventCommandExecutionStatus = 0x11D3
	EventContext                = 0x11D4
)

// Values of cl_command_type.
const (
	CommandNdrangeKernel     = 0x11F0
	CommandTask              = 0x11F1
	CommandReadBuffer        = 0x11F3
	CommandWriteBuffer       = 0x11F4
	CommandCopyBuffer        = 0x11F5
	CommandReadImage         = 0x11F6
	CommandWriteImage        = 0x11F7
	CommandCopyImage         = 0x11F8
	CommandCopyImageToBuffer = 0x11F9
	CommandCopyBufferToImage = 0x11FA
	CommandMapBuffer         = 0x11FB
	CommandMapImage          = 0x11FC
	CommandUnmapMemObject    = 0x11FD
	CommandMarker            = 0x11FE
	CommandReadBufferRect    = 0x1201
	CommandWriteBufferRect   = 0x1202
	CommandCopyBufferRect    = 0x1203
	CommandUser              = 0x1204
	CommandBarrier           = 0x1205
	CommandMigrateMemObjects = 0x1206
	CommandFillBuffer        = 0x1207
	CommandFillImage         = 0x1208
	CommandSvmFree           = 0x1209
	CommandSvmMemcpy         = 0x120A
	CommandSvmMemfill        = 0x120B
	CommandSvmMap            = 0x120C
	CommandSvmUnmap          = 0x120D
	CommandSvmMigrateMem     = 0x120E
)

// The statuses of a command.
const (
	Complete  = 0x0
	Running   = 0x1
	Submitted = 0x2
	Queued    = 0x3
)

// Values of cl_buffer_create_type.
const (
	BufferCreateTypeRegion = 0x1220
)

// Values of cl_profiling_info.
const (
	ProfilingCommandQueued   = 0x1280
	ProfilingCommandEnd      = 0x1283
	ProfilingCommandComplete = 0x1284
)

// Values of cl_device_atomic_capabilities.
const (
	DeviceAtomicOrderRelaxed   = 1 << 0
	DeviceAtomicOrderAcqRel    = 1 << 1
	DeviceAtomicScopeWorkGroup = 1 << 4
)
