//go:build linux && (amd64 || arm64)

package main

// #include "bridge.h"
import "C"

import (
	"unsafe"

	"github.com/hpart/hpart/cmd/internal/dropin"
)

//export hpartDropinStart
func hpartDropinStart(platform, device unsafe.Pointer, library *C.char) {
	dropin.Start(dropin.Shim{
		Platform: platform, Device: device, Library: C.GoString(library),
		Guard: func() {
			C.move_handlers_off_go_stacks()
			C.await_builds_at_exit()
		},
	})
}

//export hpartDropinCall
func hpartDropinCall(slot C.int, arguments *C.uintptr_t, made *C.uintptr_t) C.int32_t {
	result, status := dropin.Call(int(slot), (*dropin.Words)(unsafe.Pointer(arguments)))
	*made = C.uintptr_t(result)
	return C.int32_t(status)
}

//export hpartDropinExit
func hpartDropinExit() { dropin.Exit() }
