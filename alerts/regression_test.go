package alerts

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestAStepKeepsFiringWhileItLasts(t *testing.T) {
	t.Parallel()
	for _, native := range []bool{false, true} {
		if caught, held := newStudy(t, 1, native).steps(t, 1.25, 2, 71*time.Minute); caught < 1 || held < 1 {
			t.Errorf("native %v: %s were caught, and %s of those fired for an hour", native, percent(caught), percent(held))
		}
	}
}

func TestAStepResolvesWhenItEndsOrHasBecomeNormal(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ lasts, earliest, latest time.Duration }{
		{40 * time.Minute, 40 * time.Minute, 55 * time.Minute},
		{day, 2 * time.Hour, 150 * time.Minute},
	} {
		s := newStudy(t, 1, false)
		s.factor = func(at time.Duration) float64 {
			return stepAt(time.Hour, 1.5)(at) / stepAt(time.Hour+test.lasts, 1.5)(at)
		}
		episodes := s.run(t, 4*time.Hour)
		if len(episodes) != 1 {
			t.Fatalf("a step of %s fired %d times", test.lasts, len(episodes))
		}
		if ended := episodes[0].to - time.Hour; ended < test.earliest || ended > test.latest {
			t.Errorf("a step of %s fired until %s after it began, want %s to %s", test.lasts, ended, test.earliest, test.latest)
		}
	}
}

func TestANewProfileIsWatchedFromItsOwnBaseline(t *testing.T) {
	t.Parallel()
	s := newStudy(t, 1, false)
	s.hash = func(at time.Duration) string { return number(stepAt(time.Hour, 2)(at)) }
	s.factor = func(at time.Duration) float64 { return stepAt(time.Hour, 3)(at) * stepAt(100*time.Minute, 1.5)(at) }
	if episodes := s.run(t, 2*time.Hour); len(episodes) != 1 || episodes[0].from < 100*time.Minute {
		t.Errorf("want one alert, for the second step only; got %+v", episodes)
	}
}

func TestOtherShapesOfHealthyTrafficStayQuiet(t *testing.T) {
	t.Parallel()
	for name, draw := range map[string]func(*rand.Rand) float64{
		"half short prompts, half long": func(r *rand.Rand) float64 {
			return 0.05 * math.Pow(10, float64(r.IntN(2))) * math.Exp(0.1*r.NormFloat64())
		},
		"very wide":                  func(r *rand.Rand) float64 { return 0.3 * math.Exp(1.2*r.NormFloat64()) },
		"narrow, on a bucket's edge": func(r *rand.Rand) float64 { return 0.1 * math.Exp(0.005*r.NormFloat64()) },
	} {
		for _, rate := range []float64{0.1, 1} {
			s := newStudy(t, rate, false)
			s.draw, s.factor = draw, func(at time.Duration) float64 { return 1 + 0.02*math.Sin(6*at.Hours()) }
			if episodes := s.run(t, 6*time.Hour); len(episodes) > 0 {
				t.Errorf("%s at %v a second: %d false alerts", name, rate, len(episodes))
			}
		}
	}
}
