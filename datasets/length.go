package datasets

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/internal/settings"
)

const maxTokens = corpus.MaxTokens

// Length is a number of tokens, fixed or drawn for each request. Length{Mean: n} is always n.
type Length struct {
	// Distribution is fixed, uniform, normal or lognormal. The default is normal if there is a StdDev,
	// uniform if there are only bounds, and otherwise fixed.
	Distribution string `yaml:"distribution,omitempty"`
	// Mean and StdDev are in tokens, for lognormal too, and describe the draw before its bounds.
	Mean   float64 `yaml:"mean,omitempty"`
	StdDev float64 `yaml:"stddev,omitempty"`
	// A draw outside Min and Max becomes that bound.
	Min int `yaml:"min,omitempty"`
	Max int `yaml:"max,omitempty"`
}

const (
	fixed     = "fixed"
	uniform   = "uniform"
	normal    = "normal"
	logNormal = "lognormal"
)

// SetScalar makes the length a fixed number.
func (l *Length) SetScalar(text string) error {
	tokens, err := strconv.Atoi(text)
	if err != nil || tokens < 1 || tokens > maxTokens {
		return fmt.Errorf("%q is not a whole number of tokens between 1 and %d", text, maxTokens)
	}
	*l = Length{Mean: float64(tokens)}
	return nil
}

// MarshalYAML writes a fixed length as a number.
func (l Length) MarshalYAML() (any, error) {
	if l == (Length{Mean: math.Round(l.Mean)}) {
		return int(l.Mean), nil
	}
	type fields Length
	return fields(l), nil
}

func (l Length) distribution() string {
	switch {
	case l.Distribution == "log-normal" || l.Distribution == "log_normal":
		return logNormal
	case l.Distribution != "":
		return l.Distribution
	case l.StdDev != 0:
		return normal
	case l.Mean == 0:
		return uniform
	default:
		return fixed
	}
}

func (l Length) check() error {
	err := cmp.Or(within("max", l.Max, 0, maxTokens), within("min", l.Min, 0, cmp.Or(l.Max, maxTokens)))
	if err != nil {
		return err
	}
	switch kind := l.distribution(); kind {
	case uniform:
		if l.Max == 0 || l.Mean != 0 || l.StdDev != 0 {
			return settings.Errorf("distribution", "uniform takes min and max, and neither mean nor stddev")
		}
		return nil
	case fixed:
		if l.StdDev != 0 {
			return settings.Errorf("stddev", "a fixed length has no spread: use the distribution normal or lognormal")
		}
	case normal, logNormal:
		if !(l.StdDev >= 0 && l.StdDev <= maxTokens) {
			return settings.Errorf("stddev", "%v is not between 0 and %d", l.StdDev, maxTokens)
		}
	default:
		return settings.Errorf("distribution", "%q is not one of fixed, uniform, normal, lognormal", kind)
	}
	if lowest, highest := l.bounds(); !(l.Mean >= lowest && l.Mean <= highest) {
		return settings.Errorf("mean", "%v is not between %.0f and %.0f", l.Mean, lowest, highest)
	}
	return nil
}

func (l Length) bounds() (lowest, highest float64) {
	return float64(max(l.Min, 1)), float64(cmp.Or(l.Max, maxTokens))
}

func (l Length) draw(random *rand.Rand) int {
	if l.distribution() == fixed {
		return int(math.Round(l.Mean))
	}
	return l.quantile(random.Float64())
}

// quantile is the length that the share p of all draws fall below.
func (l Length) quantile(p float64) int {
	lowest, highest := l.bounds()
	deviations := math.Sqrt2 * math.Erfinv(2*max(p, 1e-12)-1)
	tokens := l.Mean
	switch l.distribution() {
	case uniform:
		tokens = lowest + math.Floor(p*(highest-lowest+1))
	case normal:
		tokens += l.StdDev * deviations
	case logNormal:
		variance := math.Log1p(l.StdDev * l.StdDev / (l.Mean * l.Mean))
		tokens *= math.Exp(math.Sqrt(variance)*deviations - variance/2)
	}
	return int(math.Round(min(max(tokens, lowest), highest)))
}

// average is the mean of the draws, which bounds can move away from Mean.
func (l Length) average() float64 {
	const steps = 1000
	sum := 0
	for i := range steps {
		sum += l.quantile((float64(i) + 0.5) / steps)
	}
	return float64(sum) / steps
}
