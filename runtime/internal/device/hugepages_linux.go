package device

import "golang.org/x/sys/unix"

// PreferHugePages asks the system to back memory from AllocatePages with huge pages, if it
// is large. Writing it for the first time then takes one fault for every 512.
func PreferHugePages(pages []byte) {
	const large = 4 << 20
	if len(pages) >= large {
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // it is only advice
	}
}
