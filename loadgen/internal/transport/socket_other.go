//go:build !linux || !(amd64 || arm64)

package transport

import "net"

func tuned(conn *net.TCPConn, closed func()) net.Conn { return untuned(conn, closed) }

func shortcutOf(net.Conn) *shortcut { return nil }

func backlogOf(net.Conn) backlog { return backlog{} }
