//go:build !unix

package transport

func descriptorLimit() int { return 1 << 24 }
