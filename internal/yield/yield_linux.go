package yield

import "golang.org/x/sys/unix"

func toOtherThreads() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
