package alerts

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

var wholeStudy = flag.Bool("study", false, "run the whole regression study, and print its table")

const regression = "LLMLoadLatencyRegression"

// study measures the regression alert on the model of traffic.
type study struct {
	traffic
	rules []loadedRule
}

func newStudy(t *testing.T, rate float64, native bool) study {
	return study{traffic{rate: rate, native: native, scrape: 30 * time.Second}, neededFor(loadRules(t, optionsFor(native)), regression)}
}

func (s study) run(t *testing.T, length time.Duration) []episode {
	return runRules(t, s.rules, s.scraped(length), length).firing
}

// steps returns the shares of runs in which the alert fires within ten minutes of a step, and in
// which it then fires for an hour unbroken. The second is only found if the runs go on that long.
func (s study) steps(t *testing.T, factor float64, runs int, after time.Duration) (caught, held float64) {
	for run := range runs {
		// The step falls anywhere between two evaluations.
		step := 47*time.Minute + time.Duration(run*7%60)*time.Second
		s.seed, s.factor = uint64(run), stepAt(step, factor)
		episodes := s.run(t, step+after)
		if i := slices.IndexFunc(episodes, func(e episode) bool { return e.from > step && e.from <= step+10*time.Minute }); i >= 0 {
			caught++
			if episodes[i].to-episodes[i].from >= time.Hour {
				held++
			}
		}
	}
	return caught / float64(runs), held / max(1, caught)
}

func (s study) falseAlerts(t *testing.T, runs int, each time.Duration) (alerts int) {
	for run := range runs {
		s.seed = uint64(1e6 + run)
		alerts += len(s.run(t, each))
	}
	return alerts
}

// TestRegressionBar holds the rules to their bar: at 1 request a second, a step of 25% fires within
// ten minutes in 90% of runs, with at most one false alert in 30 days. `make alert-study` runs it whole.
func TestRegressionBar(t *testing.T) {
	if *wholeStudy {
		printStudy(t)
		studyCreep(t)
		return
	}
	t.Parallel()
	s := newStudy(t, 1, false)
	if caught, _ := s.steps(t, 1.25, 40, 10*time.Minute); caught < 0.9 {
		t.Errorf("%s of the steps were caught, want 90%%", percent(caught))
	}
	if alerts := s.falseAlerts(t, 2, 2*day); alerts > 0 {
		t.Errorf("%d false alerts in four days", alerts)
	}
}

func printStudy(t *testing.T) {
	const runs, months = 300, 6
	tenths := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	fmt.Printf("| Requests a second | Histograms | 15%% step | 25%% step | 50%% step | 100%% step | 25%% step, held for an hour | False alerts in %d days |\n", 30*months)
	fmt.Println("|---|---|---|---|---|---|---|---|")
	for _, rate := range []float64{0.1, 1, 10} {
		for _, form := range []string{"classic", "native"} {
			s := newStudy(t, rate, form == "native")
			caught := func(factor float64) string {
				share, _ := s.steps(t, factor, runs, 10*time.Minute)
				return tenths(share)
			}
			quarter, held := s.steps(t, 1.25, runs, 71*time.Minute)
			alerts := s.falseAlerts(t, months, 30*day)
			fmt.Printf("| %v | %s | %s | %s | %s | %s | %s | %d |\n", rate, form, caught(1.15), tenths(quarter), caught(1.5), caught(2), tenths(held), alerts)
			if rate == 1 && (quarter < 0.9 || held < 0.9 || alerts > months) {
				t.Errorf("with %s histograms the rules miss the bar", form)
			}
		}
	}
}

// studyCreep runs only with the whole study, since it needs weeks of traffic. A climb of 20% a
// week is far too slow for the step rule.
func studyCreep(t *testing.T) {
	const creep = "LLMLoadLatencyCreep"
	s := newStudy(t, 1, false)
	s.rules = neededFor(loadRules(t, DefaultOptions()), creep)
	healthy := s.falseAlerts(t, 1, 38*day)
	s.factor = func(at time.Duration) float64 { return math.Pow(1.2, float64(at)/float64(7*day)) }
	climbing := s.run(t, 10*day)
	fmt.Printf("\nCreep at 1 request a second: %d false alerts in 30 days; %d for a climb of 20%% a week\n", healthy, len(climbing))
	if healthy > 0 || len(climbing) != 1 {
		t.Error("want none, and one")
	}
}
