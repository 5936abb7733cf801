package alerts

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/alerts/internal/ruler"
)

// pusher is one process's life. Its times are in minutes, and one with no end outlives the test.
type pusher struct {
	site, instance string
	// targets has names, each with its team after any colon.
	targets  string
	from, to int
	// clean says that it ends with stale markers, as remote write does at a shutdown.
	clean bool
}

// retirement is a run of llmload retire.
type retirement struct {
	site, instance string
	at             int
}

func minutes(n int) time.Duration { return time.Duration(n) * time.Minute }

func pushLabels(site, instance string, more ...string) []string {
	labels := append([]string{"job", "llmload", "site", site, "pushed_as", "job=llmload,site=" + site}, more...)
	if instance != "" {
		labels = append(labels, "instance", instance)
	}
	return labels
}

func (p pusher) addTo(s *ruler.Store, end time.Duration) {
	all := []*ruler.Series{s.Named("llmload_pushing", pushLabels(p.site, p.instance)...)}
	for target := range strings.FieldsSeq(p.targets) {
		name, team, _ := strings.Cut(target, ":")
		labels := pushLabels(p.site, p.instance, "target", name, "team", cmp.Or(team, "search"))
		all = append(all, s.Named("llmload_target_pushed", labels...), s.Named("llmload_target_replicas", labels...))
	}
	end = cmp.Or(minutes(p.to), end)
	for _, series := range all {
		for at := minutes(p.from) + time.Second; at < end; at += 30 * time.Second {
			series.Add(at, 1)
		}
		if p.clean {
			series.Add(end, ruler.Stale)
		}
	}
}

func TestPushersThatStop(t *testing.T) {
	// A page is for an instance at a site. It must begin within ten minutes of stop, and end within five of until.
	type page struct {
		process     string
		stop, until int
	}
	const end = 90
	fra := pusher{site: "fra", instance: "one", targets: "llama"}
	sfo := pusher{site: "sfo", instance: "two", targets: "llama mistral", to: 20}
	sfoStops := []page{{"two@sfo", 20, end}}
	for name, test := range map[string]struct {
		pushers  []pusher
		retired  []retirement
		selector string
		want     []page
	}{
		"a site dies": {pushers: []pusher{fra, sfo}, want: sfoStops},
		"a site is shut down": {
			pushers: []pusher{fra, {site: "sfo", instance: "two", targets: "llama", to: 20, clean: true}},
			want:    sfoStops,
		},
		"two sites have one host name": {
			pushers: []pusher{{site: "fra", instance: "two", targets: "llama"}, sfo},
			want:    sfoStops,
		},
		"one of two copies dies": {
			pushers: []pusher{{site: "sfo", instance: "one", targets: "llama"}, sfo},
			want:    sfoStops,
		},
		"the other copy then restarts": {
			pushers: []pusher{
				{site: "sfo", instance: "one", targets: "llama", to: 40, clean: true},
				{site: "sfo", instance: "one", targets: "llama", from: 43},
				sfo,
			},
			want: sfoStops,
		},
		"new processes come at another site, and for other targets": {
			pushers: []pusher{
				sfo,
				{site: "fra", instance: "three", targets: "llama", from: 21},
				{site: "sfo", instance: "four", targets: "qwen", from: 21},
			},
			want: sfoStops,
		},
		"a site comes back": {
			pushers: []pusher{fra, sfo, {site: "sfo", instance: "two", targets: "llama", from: 50}},
			want:    []page{{"two@sfo", 20, 50}},
		},
		"a site comes back under a new name": {
			pushers: []pusher{fra, sfo, {site: "sfo", instance: "three", targets: "llama", from: 50}},
			want:    []page{{"two@sfo", 20, 50}},
		},
		"pods are replaced: after a gap, with an overlap, with another config, and by an old name": {
			pushers: []pusher{
				{site: "sfo", instance: "a", targets: "llama", to: 5, clean: true},
				{site: "sfo", instance: "b", targets: "llama", from: 9, to: 30},
				{site: "sfo", instance: "c", targets: "llama mistral", from: 24, to: 50, clean: true},
				{site: "sfo", instance: "d", targets: "llama:ads qwen", from: 50, to: 80},
				{site: "sfo", instance: "a", targets: "llama", from: 81},
			},
		},
		"the new pod dies at once": {
			pushers: []pusher{fra, sfo, {site: "sfo", instance: "three", targets: "llama", from: 21, to: 23}},
			want:    []page{{"three@sfo", 23, end}},
		},
		"a reload takes away the last target that the rules select": {
			pushers: []pusher{
				{site: "sfo", instance: "two", targets: "llama mistral:ads", to: 20},
				{site: "sfo", instance: "two", targets: "mistral:ads", from: 20},
			},
			selector: `team="search"`,
		},
		"the rules select by team":      {pushers: []pusher{fra, sfo}, selector: `team="search"`, want: sfoStops},
		"the rules leave the site out":  {pushers: []pusher{fra, sfo}, selector: `site!="sfo"`},
		"a site is retired as it stops": {pushers: []pusher{fra, sfo}, retired: []retirement{{"sfo", "", 20}}},
		"a site is retired later": {
			pushers: []pusher{fra, sfo},
			retired: []retirement{{"fra", "", 40}, {"sfo", "other", 40}, {"sfo", "", 60}},
			want:    []page{{"two@sfo", 20, 60}},
		},
		"one process is retired": {
			pushers: []pusher{sfo, {site: "sfo", instance: "three", targets: "llama", to: 20}},
			retired: []retirement{{"sfo", "three", 21}},
			want:    sfoStops,
		},
		"a retired site starts again, and dies": {
			pushers: []pusher{fra, sfo, {site: "sfo", instance: "two", targets: "llama", from: 30, to: 50}},
			retired: []retirement{{"sfo", "", 21}},
			want:    []page{{"two@sfo", 50, end}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := DefaultOptions()
			o.Selector = test.selector
			s := ruler.NewStore()
			for _, p := range test.pushers {
				p.addTo(s, minutes(end))
			}
			for _, r := range test.retired {
				s.Named("llmload_pushing", pushLabels(r.site, r.instance)...).Add(minutes(r.at), 0)
			}
			firing := runRules(t, ruler.NeededFor(loadRules(t, o), "LLMLoadProcessDown"), s, minutes(end)).Firing
			fits := func(got ruler.Episode, want page) bool {
				return got.Labels.Get("instance")+"@"+got.Labels.Get("site") == want.process &&
					got.From > minutes(want.stop) && got.From < minutes(want.stop+10) &&
					(got.To-minutes(want.until)).Abs() < minutes(5)
			}
			if !slices.EqualFunc(firing, test.want, fits) {
				t.Errorf("want %v, and got %d alerts", test.want, len(firing))
				for _, got := range firing {
					t.Logf("%s from %s to %s", got.Labels, got.From, got.To)
				}
			}
		})
	}
}

func TestTheOnlyPushersEndIsOneNotification(t *testing.T) {
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), "LLMLoadProcessDown", "LLMLoadAbsent")
	for _, clean := range []bool{false, true} {
		s := ruler.NewStore()
		pusher{site: "fra", instance: "one", targets: "llama", to: 20, clean: clean}.addTo(s, 0)
		began := make(map[string]time.Duration)
		for _, e := range runRules(t, rules, s, time.Hour).Firing {
			began[e.Rule.Alert] = e.From
		}
		if len(began) != 2 || began["LLMLoadProcessDown"] > began["LLMLoadAbsent"] {
			t.Errorf("clean is %v: the alert that mutes the other must not come after it: %v", clean, began)
		}
	}
}

func TestASilentPusherIsExpectedForAWeek(t *testing.T) {
	const day = 24 * time.Hour
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), "LLMLoadProcessDown")
	for i := range rules {
		rules[i].Interval = time.Hour
	}
	s := ruler.NewStore()
	pusher{site: "fra", instance: "one", targets: "llama", to: 61}.addTo(s, 0)
	firing := runRules(t, rules, s, 9*day).Firing
	if len(firing) != 1 || firing[0].To.Truncate(day) != 7*day {
		t.Errorf("want one alert that lasts a week, and got %v", firing)
	}
}
