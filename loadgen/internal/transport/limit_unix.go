//go:build unix

package transport

import "syscall"

func descriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 1 << 24
	}
	return int(min(limit.Cur, 1<<24))
}
