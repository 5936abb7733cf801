//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/miekg/dns"
)

func (e exposition) replicas() []string {
	names := make(map[string]bool)
	for _, family := range e {
		for _, series := range family.GetMetric() {
			for _, pair := range series.GetLabel() {
				if pair.GetName() == "replica" && pair.GetValue() != "" {
					names[pair.GetValue()] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// awaitReplicas waits until just these replicas have series, each with traffic and a server scrape.
func awaitReplicas(daemon *server, want ...string) {
	daemon.t.Helper()
	eventually(daemon.t, fmt.Sprint("the replicas ", want), func() error {
		scraped := daemon.scrape()
		if got := scraped.replicas(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("they are %v", got)
		}
		for _, name := range want {
			if scraped.sum("llmload_requests_total", "replica="+name, "outcome=success") == 0 || scraped.sum("llmload_server_up", "replica="+name) != 1 {
				return fmt.Errorf("%s has no traffic or no scrape", name)
			}
		}
		return nil
	})
}

func discoveringConfig(t *testing.T, discovery string) string {
	return "--config.file=" + writeFile(t, "llmload.yml", `
targets: [{name: fleet, url: "http://127.0.0.1:1", discovery: {`+discovery+`}}]
profiles: [{name: default, load: {rate: 4}, dataset: {prompt_tokens: 32, output_tokens: 4}}]
slos: [{name: interactive, preset: mlperf/llama2-70b/interactive}, {name: server, preset: mlperf/llama2-70b/server}]`)
}

func fileDiscoveryOf(t *testing.T, addresses ...string) string {
	return fmt.Sprintf("file_sd_configs: [{files: [%q]}]", writeFile(t, "replicas.yml", "- targets: ['"+strings.Join(addresses, "', '")+"']"))
}

func TestDiscoveredReplicaCostsAtMost250Series(t *testing.T) {
	t.Parallel()
	replica := startSimulator(t).address
	daemon := startLLMLoad(t, discoveringConfig(t, fileDiscoveryOf(t, replica)))
	awaitReplicas(daemon, replica)
	series := strings.Count(daemon.must(http.MethodGet, "/metrics"), `replica="`+replica+`"`)
	if t.Logf("a replica costs %d series", series); series > 250 {
		t.Fail()
	}
}

// Prometheus's DNS discovery asks only port 53 of the servers in /etc/resolv.conf, so this test runs
// itself again with mounts and a network of its own, which has nothing but loopback.
func TestDiscoveryByDNS(t *testing.T) {
	t.Parallel()
	if !isolate(t) {
		return
	}
	if err := syscall.Mount(writeFile(t, "resolv.conf", "nameserver 127.0.0.1\n"), "/etc/resolv.conf", "", syscall.MS_BIND, ""); err != nil {
		t.Fatal(err)
	}
	first, second := startSimulator(t).address, startSimulator(t).address
	zone := startNameServer(t)
	zone.addresses.Store(&[]string{first, second})
	daemon := startLLMLoad(t, discoveringConfig(t, "dns_sd_configs: [{names: [vllm.test]}]"))
	awaitReplicas(daemon, first, second)

	zone.addresses.Store(nil)
	eventually(t, "two failed look-ups", func() error {
		if zone.failures.Load() < 2 {
			return os.ErrDeadlineExceeded
		}
		return nil
	})
	if got := daemon.scrape().sum("llmload_target_replicas"); got != 2 {
		t.Errorf("%v replicas are left in an outage of DNS", got)
	}
	daemon.awaitMetric(1, "llmload_discovery_errors_total", "target=fleet")
	zone.addresses.Store(&[]string{second})
	awaitReplicas(daemon, second)
}

// nameServer answers every question with an SRV record for each address, and fails while it has none.
type nameServer struct {
	addresses atomic.Pointer[[]string]
	failures  atomic.Int32
}

func startNameServer(t *testing.T) *nameServer {
	socket, err := net.ListenPacket("udp", "127.0.0.1:53")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	zone := &nameServer{}
	go func() { _ = dns.ActivateAndServe(nil, socket, zone) }()
	return zone
}

func (z *nameServer) ServeDNS(w dns.ResponseWriter, question *dns.Msg) {
	answer := new(dns.Msg).SetReply(question)
	defer func() { _ = w.WriteMsg(answer) }()
	addresses := z.addresses.Load()
	if addresses == nil {
		z.failures.Add(1)
		answer.Rcode = dns.RcodeServerFailure
		return
	}
	for _, address := range *addresses {
		host, text, _ := net.SplitHostPort(address)
		port, _ := strconv.ParseUint(text, 10, 16)
		header := dns.RR_Header{Name: question.Question[0].Name, Rrtype: dns.TypeSRV, Class: dns.ClassINET}
		answer.Answer = append(answer.Answer, &dns.SRV{Hdr: header, Target: host + ".", Port: uint16(port)})
	}
}
