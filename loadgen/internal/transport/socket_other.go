//go:build !linux || !(amd64 || arm64)

package transport

import "net"

func tuned(conn *net.TCPConn) net.Conn { return conn }

func shortcutOf(net.Conn) *shortcut { return nil }

func backlogOf(net.Conn) backlog { return backlog{} }
