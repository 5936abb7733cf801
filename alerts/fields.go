package alerts

import (
	"strconv"
	"strings"
	"text/template"
)

// fields is all that a query or an annotation can name. Options explains the thresholds.
type fields struct {
	variant

	MinMissed         int
	MinRegression     number
	Creep             number
	SlowReplica       number
	ErrorRatio        number
	CheckFailureRatio number
	SkipRatio         number
	CachedRatio       number
	KVCacheUsage      number
	Waiting           int
	GapSeconds        number
	LateSeconds       number

	NativeHistograms bool
	StatusURL        string
	// KeptMatchers and KeptValues extend an annotation's printf by the kept labels: `,team=%q` and ` $labels.team`.
	KeptMatchers string
	KeptValues   string
}

// variant is what differs between the rules that share a query, or between the parts of one query.
type variant struct {
	Window      string
	Offset      string
	Histogram   string
	Summary     string
	Metric      string
	Statistic   string
	Function    string
	Symptom     string
	Alerts      string
	Spans       []span
	Floors      []floor
	Comparisons checkComparisons
}

func newFields(o Options, s scope, v variant) fields {
	f := fields{
		variant:           v,
		MinMissed:         o.MinMissed,
		MinRegression:     number(o.MinRegression),
		Creep:             number(o.Creep),
		SlowReplica:       number(o.SlowReplica),
		ErrorRatio:        number(o.ErrorRatio),
		CheckFailureRatio: number(o.CheckFailureRatio),
		SkipRatio:         number(o.SkipRatio),
		CachedRatio:       number(o.CachedRatio),
		KVCacheUsage:      number(o.KVCacheUsage),
		Waiting:           o.Waiting,
		GapSeconds:        number(o.Gap.Seconds()),
		LateSeconds:       number(o.ScheduleDelay.Seconds()),
		NativeHistograms:  o.NativeHistograms,
		StatusURL:         withoutBraces(strings.TrimRight(o.StatusURL, "/")),
	}
	for _, label := range s.kept {
		f.KeptMatchers += "," + label + "=%q"
		f.KeptValues += " $labels." + label
	}
	return f
}

// number prints six digits, so that 2.2 times 0.1 is 0.22.
type number float64

func (n number) String() string { return strconv.FormatFloat(float64(n), 'g', 6, 64) }

// withoutBraces keeps Prometheus from reading a user's URL as a template.
func withoutBraces(url string) string {
	return strings.NewReplacer("{", "%7B", "}", "%7D").Replace(url)
}

func fillQuery(text string, f fields, s scope) (string, error) {
	query := template.New("query").Funcs(template.FuncMap{
		// seconds is a duration that is used as a number, which the tree cannot tell from any other.
		"seconds": func(text string) number { return number(s.shorten(mustParseDuration(text)).Seconds()) },
		"times":   func(a, b number) number { return a * b },
	})
	return fill(query, text, f)
}

// fillAnnotation gives one line, however the text is wrapped in the source.
func fillAnnotation(text string, f fields, s scope) (string, error) {
	annotation := template.New("annotation").Delims("<<", ">>").Funcs(template.FuncMap{
		"duration": s.duration,
		"seconds":  func(text string) number { return number(s.shorten(mustParseDuration(text)).Seconds()) },
		"percent":  func(share number) string { return strconv.FormatFloat(100*float64(share), 'g', 4, 64) + "%" },
	})
	for name, phrase := range phrases {
		if _, err := annotation.New(name).Parse(oneLine(phrase)); err != nil {
			return "", err
		}
	}
	return fill(annotation, oneLine(text), f)
}

func fill(t *template.Template, text string, f fields) (string, error) {
	if _, err := t.Parse(text); err != nil {
		return "", err
	}
	var out strings.Builder
	err := t.Execute(&out, f)
	return out.String(), err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
