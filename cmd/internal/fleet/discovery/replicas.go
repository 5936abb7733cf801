package discovery

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/discovery/targetgroup"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/relabel"

	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const (
	maxReplicas  = 5000
	maxNameBytes = 256
	replicaLabel = "replica"
)

// Replica is one server of a target.
type Replica struct {
	Name, Address string
	// Labels are the others that relabelling left, in a form that can be compared.
	Labels string
}

// LabelMap reads Labels.
func (r Replica) LabelMap() map[string]string {
	var all map[string]string
	_ = json.Unmarshal([]byte(r.Labels), &all) // none if it is empty
	return all
}

// keptLabels are those that could be a target's own, up to a bound.
func keptLabels(set labels.Labels) string {
	const most = 16
	kept := make(map[string]string)
	set.Range(func(l labels.Label) {
		if len(kept) < most && loadconfig.IsOwnLabel(l.Name, l.Value) {
			kept[l.Name] = l.Value
		}
	})
	if len(kept) == 0 {
		return ""
	}
	text, _ := json.Marshal(kept) // strings always can be
	return string(text)
}

// replicasOf relabels what was found. No two of the replicas share a name or an address, and every
// shard gets the same list from the same groups.
func replicasOf(groups []*targetgroup.Group, rules []*relabel.Config, log *slog.Logger) []Replica {
	var replicas []Replica
	var bad []string
	for _, group := range groups {
		for _, target := range group.Targets {
			switch replica, kept := relabelled(target, group.Labels, rules); {
			case !kept:
			case isAddress(replica.Address) && isName(replica.Name):
				replicas = append(replicas, replica)
			default:
				bad = append(bad, replica.Address)
			}
		}
	}
	if len(bad) > 0 {
		log.Warn("Dropped discovered addresses that are not host:port, or whose replica label is not one short line",
			"count", len(bad), "first", withoutSecrets(slices.Min(bad)))
	}
	replicas = distinct(replicas)
	if len(replicas) > maxReplicas {
		log.Error("Discovery found too many replicas, and the rest get no traffic; narrow it with relabel_configs",
			"found", len(replicas), "limit", maxReplicas)
		replicas = slices.Clone(replicas[:maxReplicas])
	}
	return replicas
}

func relabelled(target, shared model.LabelSet, rules []*relabel.Config) (Replica, bool) {
	builder := labels.NewBuilder(labels.EmptyLabels())
	for name, value := range shared.Merge(target) {
		builder.Set(string(name), string(value))
	}
	if !relabel.ProcessBuilder(builder, rules...) {
		return Replica{}, false
	}
	return Replica{
		Name:    strings.TrimSpace(builder.Get(replicaLabel)),
		Address: strings.TrimSpace(builder.Get(model.AddressLabel)),
		Labels:  keptLabels(builder.Labels()),
	}, true
}

// distinct merges replicas of one address, and tells apart those of one name, so that none goes unprobed.
func distinct(replicas []Replica) []Replica {
	// In falling order of name, so that a named entry wins over an unnamed one.
	slices.SortFunc(replicas, func(a, b Replica) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(b.Name, a.Name), cmp.Compare(b.Labels, a.Labels))
	})
	replicas = slices.CompactFunc(replicas, func(a, b Replica) bool { return a.Address == b.Address })
	uses := make(map[string]int, len(replicas))
	for i, replica := range replicas {
		replicas[i].Name = cmp.Or(replica.Name, replica.Address)
		uses[replicas[i].Name]++
	}
	for i, replica := range replicas {
		if uses[replica.Name] > 1 {
			replicas[i].Name += "@" + replica.Address
		}
	}
	slices.SortStableFunc(replicas, func(a, b Replica) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(replicas, func(a, b Replica) bool { return a.Name == b.Name })
}

// isAddress accepts host:port, or a host alone, with an IPv6 address in brackets.
func isAddress(address string) bool {
	parsed, err := url.Parse("http://" + address)
	if err != nil || parsed.Host != address || len(address) > maxNameBytes || strings.HasSuffix(address, ":") {
		return false
	}
	if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16); err != nil || port == 0 {
		return false
	}
	host := parsed.Hostname()
	if strings.HasPrefix(address, "[") {
		_, err := netip.ParseAddr(host)
		return err == nil
	}
	return host != "" && !strings.ContainsFunc(host, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_", r)
	})
}

func isName(name string) bool {
	return len(name) <= maxNameBytes && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// withoutSecrets cuts the user and the query from what should have been an address, but is a URL.
func withoutSecrets(address string) string {
	address, _, _ = strings.Cut(address[strings.LastIndexByte(address, '@')+1:], "?")
	return address
}
