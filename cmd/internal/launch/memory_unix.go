//go:build unix

package launch

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Allocate returns size zeroed bytes that start on a page and last until the
// process ends. They lie outside Go's heap and between two inaccessible pages,
// so a kernel that runs off them is stopped before it damages anything else.
func Allocate(size int) ([]byte, error) {
	page := os.Getpagesize()
	end := page + (size+page-1)/page*page
	block, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		err = errors.Join(unix.Mprotect(block[:page], unix.PROT_NONE), unix.Mprotect(block[end:], unix.PROT_NONE))
	}
	if err != nil {
		return nil, fmt.Errorf("no memory for %d bytes: %w", size, err)
	}
	return block[page : page+size : page+size], nil
}
