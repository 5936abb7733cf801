package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/cmd/internal/daemon/status"
	"github.com/llmload/llmload/loadgen/simulator"
)

// In these files, {{name}} stands for the address of that server.
var (
	//go:embed demo.yml
	demoConfig   string
	demoReplicas = `- {targets: ["{{large-1}}"], labels: {replica: large-1, version: v1}}
- {targets: ["{{large-2}}"], labels: {replica: large-2, version: v2}}
`
)

// demoServers are the demo's simulators, and its status.Faults.
type demoServers []demoServer

type demoServer struct {
	name, address string
	*simulator.Server
}

// startDemoServers serves them on loopback until ctx ends.
func startDemoServers(ctx context.Context) (demoServers, error) {
	small := simulator.DefaultConfig()
	small.Models, small.PrefillPerToken, small.Jitter, small.MaxBatch, small.Users = []string{"simulated-8b"}, 40*time.Microsecond, 0.05, 128, 1
	large := small
	large.Models, large.PrefillPerToken, large.Decode = []string{"simulated-70b"}, 50*time.Microsecond, 16*time.Millisecond

	servers := demoServers{{name: "large-1"}, {name: "large-2"}, {name: "small"}}
	for i, config := range []simulator.Config{large, large, small} {
		config.Seed = uint64(i)
		server, err := simulator.New(config)
		if err != nil {
			return nil, err
		}
		running, err := serveSimulator(ctx, server, "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		servers[i].Server, servers[i].address = server, running.address
	}
	return servers, nil
}

// large are the replicas of the target of that name.
func (d demoServers) large() demoServers {
	return slices.DeleteFunc(slices.Clone(d), func(s demoServer) bool { return !strings.HasPrefix(s.name, "large-") })
}

// writeConfig writes the demo's files into dir, and returns the config's path.
func (d demoServers) writeConfig(dir, gateway string) (string, error) {
	pairs := []string{"{{gateway}}", gateway}
	for _, server := range d {
		pairs = append(pairs, "{{"+server.name+"}}", server.address)
	}
	write := func(name, text string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(pairs...).Replace(text)), 0o600)
	}
	return filepath.Join(dir, "llmload.yml"), errors.Join(write("llmload.yml", demoConfig), write("replicas.yml", demoReplicas))
}

func (demoServers) Kinds() (kinds []string) {
	for _, kind := range simulator.FaultKinds() {
		if kind != simulator.RejectedDrafts && kind != simulator.HungRank { // no server of the demo has drafts or ranks
			kinds = append(kinds, string(kind))
		}
	}
	return kinds
}

func (d demoServers) Servers() (servers []status.SimulatedServer) {
	for _, server := range d {
		servers = append(servers, status.SimulatedServer{Name: server.name, Fault: string(server.Fault().Kind)})
	}
	return servers
}

func (d demoServers) Set(name, kind string) error {
	var names []string
	for _, server := range d {
		if server.name == name {
			return server.SetFault(simulator.Fault{Kind: simulator.FaultKind(kind)})
		}
		names = append(names, server.name)
	}
	return fmt.Errorf("unknown server %q; use one of %v", name, names)
}
