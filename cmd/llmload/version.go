package main

import (
	"runtime/debug"

	"github.com/prometheus/common/version"
)

// fillVersion gives a build that the linker did not stamp, such as one by go install, a version.
func fillVersion() {
	if version.Version != "" {
		return
	}
	version.Version = "devel"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		version.Version = info.Main.Version
	}
}
