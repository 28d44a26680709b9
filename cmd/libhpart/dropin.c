//go:build linux && (amd64 || arm64)

/* These entry points are for cmd/icd/shim.c alone, and so are not in hpart.h. */

#include "_cgo_export.h"

void hpart_dropin_start(void *platform, void *device, char *library) {
    keep_signal_stack();
    hpartDropinStart(platform, device, library);
}

int32_t hpart_dropin_call(int slot, uintptr_t *arguments, uintptr_t *made) {
    keep_signal_stack();
    return hpartDropinCall(slot, arguments, made);
}

void hpart_dropin_exit(void) {
    keep_signal_stack();
    hpartDropinExit();
}
