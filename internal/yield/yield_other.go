//go:build !linux

package yield

func toOtherThreads() {}
