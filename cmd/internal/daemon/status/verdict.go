package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// verdict is all that is said of a target, or of a part of one, with the worst first. It is never empty.
// The badge is its first finding's health, and every other colour on the page comes from it too.
type verdict []finding

// finding is a symptom that one or more flows share.
type finding struct {
	// symptom is that of example, with the counts and times of them all.
	symptom
	example *flow
	// who names where it is, and is empty for everywhere.
	who              []string
	profiles, causes []string
	// words is set for what the daemon says of a whole target, in place of a symptom.
	words string
}

func said(h health, words string) finding { return finding{symptom: symptom{health: h}, words: words} }

// sentence says what is wrong, where, and against which limit. subject is what the verdict is on.
func (f finding) sentence(subject string) string {
	if f.state == "" {
		return f.words
	}
	words := subject + " is "
	if len(f.who) == 1 {
		words = f.who[0] + " is "
	} else if len(f.who) > 1 {
		words = nameSome(f.who) + " are "
	}
	words += f.state
	return joinSome(": ", words, cmp.Or(f.detail, nameSome(f.causes)))
}

// extent says how many requests are so, if they were counted.
func (f finding) extent() string {
	if f.count.Total == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d %s", f.count.Some, f.count.Total, f.counted)
}

func (v verdict) health() health { return v[0].health }

func (v verdict) sorted() verdict {
	slices.SortStableFunc(v, func(a, b finding) int { return worstFirst(a.symptom, b.symptom) })
	return v
}

// toneOf is that of the worst finding that fits, or empty.
func (v verdict) toneOf(fits func(health) bool) string {
	if i := slices.IndexFunc(v, func(f finding) bool { return fits(f.health) }); i >= 0 {
		return v[i].health.tone()
	}
	return ""
}

// judge is a pure function of the readings, which come profile by profile.
func judge(readings []reading) verdict {
	var all verdict
	for len(readings) > 0 {
		end := slices.IndexFunc(readings, func(r reading) bool { return r.flow.profile != readings[0].flow.profile })
		if end < 0 {
			end = len(readings)
		}
		for _, f := range findingsOf(readings[:end]) {
			all = all.with(f)
		}
		readings = readings[end:]
	}
	if len(all) == 0 {
		return verdict{said(noDataYet, "There is no recent reply")}
	}
	return all.sorted()
}

// with says once what several profiles find in the same place.
func (v verdict) with(f finding) verdict {
	i := slices.IndexFunc(v, func(other finding) bool {
		return other.health == f.health && other.state == f.state && other.slo == f.slo && slices.Equal(other.who, f.who)
	})
	if i < 0 {
		return append(v, f)
	}
	v[i].absorb(f.symptom, f.example)
	v[i].profiles = append(v[i].profiles, f.profiles...)
	v[i].addCauses(f.causes...)
	return v
}

func (f *finding) addCauses(causes ...string) {
	for _, cause := range causes {
		if at, known := slices.BinarySearch(f.causes, cause); !known && cause != "" {
			f.causes = slices.Insert(f.causes, at, cause)
		}
	}
}

// absorb adds another flow's symptom, and keeps the words of the one with more bad requests.
func (f *finding) absorb(s symptom, from *flow) {
	count := tally{Some: f.count.Some + s.count.Some, Total: f.count.Total + s.count.Total}
	if s.breadth != flowWide && f.breadth == s.breadth && f.since == s.since {
		count = f.count // both are of the same spell
	}
	since, last := min(cmp.Or(f.since, s.since), cmp.Or(s.since, f.since)), max(f.last, s.last)
	if 2*s.count.Some > count.Some {
		f.symptom, f.example = s, from
	}
	f.count, f.since, f.last = count, since, last
}

// findingsOf takes the readings of one profile.
func findingsOf(readings []reading) (findings []finding) {
	var affected []map[*flow]bool
	for _, r := range readings {
		for _, s := range r.symptoms {
			if s.implied {
				continue
			}
			i := slices.IndexFunc(findings, func(f finding) bool {
				return f.health == s.health && f.state == s.state && f.slo == s.slo
			})
			if i < 0 {
				i = len(findings)
				findings = append(findings, finding{symptom: s, example: r.flow, profiles: []string{r.flow.Profile}})
				affected = append(affected, make(map[*flow]bool))
			} else {
				findings[i].absorb(s, r.flow)
			}
			findings[i].addCauses(s.cause)
			affected[i][r.flow] = true
		}
	}
	someAreWell := slices.ContainsFunc(findings, func(f finding) bool { return f.health.isWell() })
	for i := range findings {
		if findings[i].health != healthy {
			findings[i].place(locate(readings, affected[i]), someAreWell)
		}
	}
	return findings
}

// place names where a finding is, which can make it less grave.
func (f *finding) place(where extent, someAreWell bool) {
	f.who = where.names
	switch {
	case len(where.names) == 0:
	case f.health == failing && where.wholeModels:
		f.health = modelsFailing
	case f.health == failing:
		f.health = replicasFailing
	case someAreWell && f.health == asleep, someAreWell && f.health.tone() == toneUnknown && where.isMinority:
		f.health = max(f.health, remarked)
	}
}

// judgeTarget adds what the daemon knows of a target to the verdict on its traffic.
func judgeTarget(known Target, allPaused bool, readings []reading) (_ verdict, probed bool) {
	switch {
	case !known.PausedUntil.IsZero():
		left := time.Until(known.PausedUntil).Round(time.Second)
		return verdict{said(paused, fmt.Sprintf("Planned work, for another %s", left))}, false
	case known.Replicas == 0 && known.ScaleToZero && known.DiscoveryError == "":
		return verdict{said(asleep, "It has scaled to zero, and nothing is sent that could wake it")}, false
	case known.Replicas == 0:
		words := strings.TrimSuffix("Discovery has found no address. "+known.DiscoveryError, ". ")
		return verdict{said(noReplicas, words)}, false
	case allPaused:
		return verdict{said(paused, "Nothing is being sent, so its health is unknown")}, false
	}
	v := verdict{said(noTraffic, "No profile sends to it from this process")}
	if len(readings) > 0 {
		v = judge(readings)
	}
	if known.DiscoveryError != "" {
		v = append(v, said(staleReplicas, known.DiscoveryError))
	}
	return append(v, judgeUnprobed(known.Unprobed, v)...).sorted(), true
}

// judgeHop says which side of a gateway its errors or its slowness are on, as the alerts' label hop does.
func judgeHop(gateway, backends verdict, name string) string {
	isSlow := func(h health) bool { return h == missingSLO || h == hanging }
	isSymptom := func(h health) bool { return h.isErrors() || isSlow(h) || h == spareAnswering }
	switch {
	case gateway.toneOf(isSymptom) == "":
		return ""
	case backends.toneOf(func(h health) bool { return isSymptom(h) || h == noReplicas }) != "":
		return "Its backends, " + name + ", are in trouble too: look there first."
	case backends.health().isWell():
		return "Its backends, " + name + ", are well: the fault is in the gateway, or on the way to it."
	default:
		return "Its backends, " + name + ", are not known to be well, so the fault may be on either side."
	}
}
