package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"text/tabwriter"

	"github.com/alecthomas/kingpin/v2"
	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/version"
)

const (
	// baseMemory and streamMemory are upper estimates, for the idle daemon and for each open stream.
	baseMemory, streamMemory = 50 << 20, 50 << 10
	// maxLimit stands for no limit.
	maxLimit = 1 << 40
)

// machine is what bounds the number of open streams.
type machine struct {
	cores, usableCores  int
	files               int64
	firstPort, lastPort int64
	portsAssumed        bool
	// memory is 0 if unknown.
	memory int64
}

func infoCommand(app *kingpin.Application) command {
	clause := app.Command("info", "Print this machine's limits, and the number of streams that they allow.")
	return command{clause, func(_ context.Context, out console) error {
		// The Go runtime has already raised this limit as far as it may.
		var files syscall.Rlimit
		if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
			return fmt.Errorf("reading the limit on open files: %w", err)
		}
		here := machine{
			cores:       runtime.NumCPU(),
			usableCores: runtime.GOMAXPROCS(0),
			files:       int64(min(files.Cur, maxLimit)),
		}
		here.readKernelLimits(os.DirFS("/"))
		return here.print(out.stdout)
	}}
}

// readKernelLimits reads Linux's files. Elsewhere the ports are IANA's, which macOS uses.
func (m *machine) readKernelLimits(root fs.FS) {
	scan := func(name, format string, into ...any) bool {
		text, _ := fs.ReadFile(root, name) // a missing file scans as nothing
		_, err := fmt.Sscanf(string(text), format, into...)
		return err == nil
	}
	if !scan("proc/sys/net/ipv4/ip_local_port_range", "%d %d", &m.firstPort, &m.lastPort) {
		m.firstPort, m.lastPort, m.portsAssumed = 49152, 65535, true
	}
	scan("proc/meminfo", "MemTotal: %d kB", &m.memory)
	m.memory <<= 10
	for _, name := range []string{"sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		var limit int64
		if scan(name, "%d", &limit) && limit < m.memory {
			m.memory = limit
		}
	}
}

func (m *machine) print(to io.Writer) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "llmload %s, %s, %s/%s\n", version.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(table, "Cores: %d, of which llmload may use %d\n\n", m.cores, m.usableCores)
	fmt.Fprint(table, "LIMIT\tVALUE\tSTREAMS\tRAISED BY\n")
	tightest, fewest := "", int64(maxLimit)
	row := func(name, value string, streams int64, remedy string) {
		streams = max(streams, 0)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", name, value, humanize.Comma(streams), remedy)
		if streams < fewest {
			tightest, fewest = name, streams
		}
	}
	// The engine keeps a sixteenth of them spare, and gives one server four fifths of the rest.
	fileStreams := (m.files - max(24, m.files/16)) * 4 / 5
	row("open files", humanize.Comma(m.files), fileStreams, "ulimit -n, or LimitNOFILE under systemd")
	ports := fmt.Sprintf("%d to %d", m.firstPort, m.lastPort)
	if m.portsAssumed {
		ports += " (assumed)"
	}
	row("local ports", ports, m.lastPort-m.firstPort+1, "net.ipv4.ip_local_port_range; each server address has its own")
	if m.memory > 0 {
		memoryStreams := (m.memory - baseMemory) / streamMemory
		row("memory", humanize.IBytes(uint64(m.memory)), memoryStreams,
			"the container's limit; this allows 50 KiB a stream")
	}
	fmt.Fprintf(table, "\nAbout %s streams can be open to one server at once; the limit is %s.\n",
		humanize.Comma(fewest), tightest)
	return table.Flush()
}
