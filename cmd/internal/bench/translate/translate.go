// Package translate turns the config files of other load generators into llmload's. Nothing outside it
// knows their keys.
package translate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/settings"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// A format is one tool's file. Its patterns are keys joined by slashes, with * as in a shell.
type format struct {
	tool string
	// recognises looks at the top-level keys.
	recognises func(has func(key string) bool) bool
	newFile    func() file
	// ignored keys have no meaning here. Any other unknown key in a strict section is an error.
	ignored, strict []string
	// origins names the tool's key for each of ours that validation may fault, without list indexes.
	origins map[string]string
}

// A file is what a format decodes into.
type file interface{ translate(t *translation) }

// A translation gathers the config, the warnings and the first fault.
type translation struct {
	config *config.Config
	// dir is the folder of the file.
	dir      string
	warnings []error
	fault    error
}

// Config reads data, the content of the file at name, if it is another tool's config. The result
// is valid, as that of config.Parse is. If the file is not recognised, there is no error.
func Config(name string, data []byte) (translated *config.Config, warnings []string, recognised bool, err error) {
	document, err := settings.Parse(name, data)
	if err != nil {
		return nil, nil, false, nil //nolint:nilerr // The caller reads it as llmload's own, and reports this then.
	}
	keys := document.Keys()
	has := func(key string) bool { return slices.Contains(keys, key) }
	for _, f := range []*format{&inferenceEndpoint, &inferencePerf} {
		if f.recognises(has) && !has("targets") && !has("profiles") {
			if translated, warnings, err = f.translate(document, filepath.Dir(name)); err != nil {
				err = fmt.Errorf("%w (in a config of %s)", err, f.tool)
			}
			return translated, warnings, true, err
		}
	}
	return nil, nil, false, nil
}

func (f *format) translate(document *settings.Document, dir string) (*config.Config, []string, error) {
	decoded := f.newFile()
	unknown, err := document.DecodeLoosely(decoded)
	if err != nil {
		return nil, nil, err
	}
	t := &translation{config: new(config.Config), dir: dir}
	t.config.SetDefaults()
	t.config.Bench = new(plan.Config)
	f.sortUnknown(t, unknown)
	decoded.translate(t)
	if t.fault == nil {
		t.fault = f.traceBack(t.config.Complete())
	}
	if t.fault != nil {
		return nil, nil, document.Locate(t.fault)
	}
	var warnings []string
	for _, warning := range t.warnings {
		warnings = append(warnings, document.Locate(warning).Error())
	}
	return t.config, warnings, nil
}

func (f *format) sortUnknown(t *translation, unknown []error) {
	for _, err := range unknown {
		fault, _ := errors.AsType[*settings.Error](err)
		switch {
		case matchesAny(f.ignored, fault.Path):
			ignored := errors.New("ignored: it has no meaning here")
			t.warnings = append(t.warnings, &settings.Error{Path: fault.Path, Err: ignored})
		case matchesAny(f.strict, fault.Path):
			t.fail(err)
		default:
			ignored := fmt.Errorf("ignored: %w", fault.Err)
			t.warnings = append(t.warnings, &settings.Error{Path: fault.Path, Err: ignored})
		}
	}
}

// matchesAny reports whether a pattern matches the key, or one that it is under.
func matchesAny(patterns, key []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		depth := min(len(key), strings.Count(pattern, "/")+1)
		matched, _ := path.Match(pattern, strings.Join(key[:depth], "/"))
		return matched
	})
}

// traceBack moves a fault in the translated config to the key that the user wrote.
func (f *format) traceBack(err error) error {
	fault, ok := errors.AsType[*settings.Error](err)
	if !ok {
		return err
	}
	keys := slices.DeleteFunc(slices.Clone(fault.Path), func(step string) bool {
		_, err := strconv.Atoi(step)
		return err == nil
	})
	for depth := len(keys); depth > 0; depth-- {
		if origin, ok := f.origins[strings.Join(keys[:depth], ".")]; ok {
			return at(origin, "as llmload's %s: %w", strings.Join(keys[1:], "."), fault.Err)
		}
	}
	return fmt.Errorf("as translated, %s", err.Error())
}

// at reports a fault at a dotted key.
func at(key, format string, args ...any) error {
	return &settings.Error{Path: strings.Split(key, "."), Err: fmt.Errorf(format, args...)}
}

func (t *translation) fail(err error) {
	if t.fault == nil {
		t.fault = err
	}
}

func (t *translation) refuse(key, format string, args ...any) { t.fail(at(key, format, args...)) }

func (t *translation) warn(key, format string, args ...any) {
	t.warnings = append(t.warnings, at(key, format, args...))
}

// choose maps one of the tool's values to ours.
func (t *translation) choose(key, value string, ours map[string]string) string {
	chosen, ok := ours[value]
	if !ok {
		supported := strings.Join(slices.Sorted(maps.Keys(ours)), ", ")
		t.refuse(key, "llmload doesn't support %q; it does %s", value, supported)
	}
	return chosen
}

// locate finds a file. The other tools start at the working folder, and llmload at the config's.
func (t *translation) locate(name string) string {
	if name == "" || filepath.IsAbs(name) || strings.Contains(name, "://") {
		return name
	}
	if _, err := os.Stat(name); err != nil {
		name = filepath.Join(t.dir, name)
	}
	if absolute, err := filepath.Abs(name); err == nil {
		return absolute
	}
	return name
}

// maxSeconds is ten years, and maxRequests a trillion: far from where the arithmetic would overflow.
const (
	maxSeconds  = 10 * 365 * 24 * 3600
	maxRequests = 1e12
)

func (t *translation) seconds(key string, seconds float64) time.Duration {
	if seconds < 0 || seconds > maxSeconds {
		t.refuse(key, "%v seconds is negative, or more than ten years", seconds)
		return 0
	}
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

// requestsIn counts what a rate sends in a time. The margin keeps 0.29 × 100 from making 28.
func (t *translation) requestsIn(key string, rate float64, duration time.Duration) int {
	requests := rate*duration.Seconds() + 1e-6
	if requests < 1 || requests > maxRequests {
		t.refuse(key, "a rate of %v for %s must make from one request to a trillion", rate, duration)
		return 0
	}
	return int(requests)
}

func newTarget(name, url string) config.Target {
	var target config.Target
	target.SetDefaults()
	target.Name, target.URL = name, url
	return target
}

// newProfile has one deadline for the whole request, as the other tools do.
func newProfile(name string, stream bool, timeout time.Duration) loadconfig.Profile {
	var profile loadconfig.Profile
	profile.SetDefaults()
	profile.Name = name
	profile.Request = loadconfig.Request{
		Stream:            stream,
		Timeout:           timeout,
		FirstTokenTimeout: timeout,
		StallTimeout:      timeout,
	}
	return profile
}

// unsupported is the type of a key that would change the traffic, and that llmload has no equal of.
type unsupported struct{}

func (*unsupported) UnmarshalYAML(node *yaml.Node) error {
	if node.Value == "false" || node.Kind != yaml.ScalarNode && len(node.Content) == 0 {
		return nil
	}
	return errors.New("llmload doesn't support this, and it would change the traffic; remove it to run without")
}
