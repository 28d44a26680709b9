package obstacle

import "golang.org/x/sys/unix"

func addressSpaceLimit() (bytes uint64, limited bool) {
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_AS, &limit)
	return limit.Cur, err == nil && limit.Cur != unix.RLIM_INFINITY
}
