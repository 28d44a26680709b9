package opencl

import (
	"fmt"
	"strings"
)

// failedEvent is CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST.
const failedEvent = -14

// An Error is a status other than CL_SUCCESS.
type Error struct {
	Call   string
	Status int32
}

func (e *Error) Error() string {
	if err := interceptedError(e.Status); err != nil {
		return err.Error()
	}
	if e.Status == failedEvent || e.Status == -1 && strings.HasPrefix(e.Call, "running") {
		// PoCL ends every failed command with -1, which as a status would name a missing device.
		return fmt.Sprintf("%s: the command failed, or an event that it waited for did (status %d)", e.Call, e.Status)
	}
	if name, ok := statusNames[e.Status]; ok {
		return fmt.Sprintf("%s: CL_%s", e.Call, name)
	}
	return fmt.Sprintf("%s: OpenCL error %d", e.Call, e.Status)
}

// check keeps the low half of a result: the rest of the register is undefined.
func check(name string, result uintptr) error {
	if status := int32(result); status != 0 {
		return &Error{Call: name, Status: status}
	}
	return nil
}

var statusNames = map[int32]string{
	-1: "DEVICE_NOT_FOUND", -2: "DEVICE_NOT_AVAILABLE", -3: "COMPILER_NOT_AVAILABLE",
	-4: "MEM_OBJECT_ALLOCATION_FAILURE", -5: "OUT_OF_RESOURCES", -6: "OUT_OF_HOST_MEMORY",
	-10: "IMAGE_FORMAT_NOT_SUPPORTED", -11: "BUILD_PROGRAM_FAILURE", -12: "MAP_FAILURE",
	-30: "INVALID_VALUE", -32: "INVALID_PLATFORM",
	-33: "INVALID_DEVICE", -34: "INVALID_CONTEXT", -36: "INVALID_COMMAND_QUEUE", -37: "INVALID_HOST_PTR",
	-38: "INVALID_MEM_OBJECT", -39: "INVALID_IMAGE_FORMAT_DESCRIPTOR", -40: "INVALID_IMAGE_SIZE",
	-41: "INVALID_SAMPLER", -42: "INVALID_BINARY", -43: "INVALID_BUILD_OPTIONS", -44: "INVALID_PROGRAM",
	-45: "INVALID_PROGRAM_EXECUTABLE", -46: "INVALID_KERNEL_NAME", -48: "INVALID_KERNEL",
	-49: "INVALID_ARG_INDEX", -50: "INVALID_ARG_VALUE", -51: "INVALID_ARG_SIZE", -52: "INVALID_KERNEL_ARGS",
	-53: "INVALID_WORK_DIMENSION", -54: "INVALID_WORK_GROUP_SIZE", -55: "INVALID_WORK_ITEM_SIZE",
	-56: "INVALID_GLOBAL_OFFSET", -58: "INVALID_EVENT", -59: "INVALID_OPERATION", -61: "INVALID_BUFFER_SIZE",
	-63: "INVALID_GLOBAL_WORK_SIZE", -65: "INVALID_IMAGE_DESCRIPTOR", -1001: "PLATFORM_NOT_FOUND_KHR",
}
