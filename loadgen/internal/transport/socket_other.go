//go:build !linux || !(amd64 || arm64)

package transport

import (
	"net"

	"github.com/llmload/llmload/loadgen/internal/prefetch"
)

func tuned(conn *net.TCPConn, closed func()) net.Conn { return untuned(conn, closed) }

func shortcutOf(net.Conn) *shortcut { return nil }

func prefetchAtReads(net.Conn, ...prefetch.Span) {}

func backlogOf(net.Conn) backlog { return backlog{} }
