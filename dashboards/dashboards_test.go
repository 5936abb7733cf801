package dashboards

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/heatmap"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/llmload/llmload/internal/testkit"
)

type classic = dashboard.Dashboard //nolint:staticcheck // Grafana 10 cannot read its successor

// decodeStrictly uses the SDK's strict decoder, which refuses unknown and missing fields. On success
// that returns an empty list of errors rather than nil, and leaves out the panels.
func decodeStrictly(text []byte) (d classic, err error) {
	runtime := cog.NewRuntime()
	runtime.RegisterDataqueryVariant(prometheus.VariantConfig())
	runtime.RegisterPanelcfgVariant(heatmap.VariantConfig())
	runtime.RegisterPanelcfgVariant(stat.VariantConfig())
	runtime.RegisterPanelcfgVariant(table.VariantConfig())
	runtime.RegisterPanelcfgVariant(timeseries.VariantConfig())
	if err := new(classic).UnmarshalJSONStrict(text); err != nil && err.Error() != "" {
		return d, err
	}
	err = json.Unmarshal(text, &d)
	return d, err
}

func TestStrictDecodingSeesAMisspeltField(t *testing.T) {
	text, _ := JSON("latency", false)
	for _, field := range []string{"refresh", "gridPos", "legendFormat", "lineWidth", "cellGap", "includeAll"} {
		if _, err := decodeStrictly(bytes.Replace(text, []byte(`"`+field+`"`), []byte(`"misspelt"`), 1)); err == nil {
			t.Errorf("a misspelt %s was accepted", field)
		}
	}
}

func eachDashboard(t *testing.T, test func(t *testing.T, d classic, native bool)) {
	for _, name := range Names() {
		for _, native := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " native=", native), func(t *testing.T) {
				text, err := JSON(name, native)
				if err != nil {
					t.Fatal(err)
				}
				d, err := decodeStrictly(text)
				if err != nil || len(panels(d)) == 0 {
					t.Fatalf("%d panels: %v", len(panels(d)), err)
				}
				if err := d.Validate(); err != nil || *d.Uid != "llmload-"+name {
					t.Fatalf("the UID is %s: %v", *d.Uid, err)
				}
				test(t, d, native)
			})
		}
	}
}

func panels(d classic) (all []*dashboard.Panel) {
	for _, p := range d.Panels {
		if p.Panel != nil {
			all = append(all, p.Panel)
			continue
		}
		for i := range p.RowPanel.Panels {
			all = append(all, &p.RowPanel.Panels[i])
		}
	}
	return all
}

func TestPanelsHaveTheirOwnIDAndPlace(t *testing.T) {
	eachDashboard(t, func(t *testing.T, d classic, _ bool) {
		var ids []uint32
		var places []image.Rectangle
		for _, p := range d.Panels {
			var id uint32
			var at *dashboard.GridPos
			if p.Panel != nil {
				id, at = *p.Panel.Id, p.Panel.GridPos
			} else {
				id, at = p.RowPanel.Id, p.RowPanel.GridPos
			}
			place := image.Rect(int(at.X), int(at.Y), int(at.X+at.W), int(at.Y+at.H))
			offGrid := place.Empty() || place.Max.X > 24
			if id == 0 || slices.Contains(ids, id) || offGrid || slices.ContainsFunc(places, place.Overlaps) {
				t.Errorf("panel %d at %v repeats an id, is off the grid or overlaps another", id, place)
			}
			ids, places = append(ids, id), append(places, place)
		}
	})
}

func TestPanelsAreExplainedAndNeverStacked(t *testing.T) {
	docs, _ := os.ReadFile("../docs/dashboards.md")
	eachDashboard(t, func(t *testing.T, d classic, _ bool) {
		if !bytes.Contains(docs, []byte("`"+*d.Uid+"`")) {
			t.Errorf("docs/dashboards.md does not list %s", *d.Uid)
		}
		for _, p := range panels(d) {
			if *p.Title == "" || *p.Description == "" || len(p.Targets) == 0 || *p.Datasource.Uid != "${datasource}" {
				t.Errorf("panel %d lacks a title, a description, a query or the data source variable", *p.Id)
			}
			known := []string{"s", "percentunit", "reqps", "ops", "short", "bool_yes_no"}
			if unit := *p.FieldConfig.Defaults.Unit; !slices.Contains(known, unit) {
				t.Errorf("%s has the unit %q", *p.Title, unit)
			}
			if text, _ := json.Marshal(p); bytes.Contains(text, []byte(`"stacking"`)) {
				t.Errorf("%s is stacked", *p.Title)
			}
		}
	})
}

func TestQueriesMatchTheCatalogue(t *testing.T) {
	fromRules := []string{
		"ALERTS",
		"ALERTS_FOR_STATE",
		"llmload:work_seconds:observed",
		"llmload:work_seconds:expected",
	}
	eachDashboard(t, func(t *testing.T, d classic, native bool) {
		var defined []string
		check := func(where, query string) {
			query = strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h").Replace(query)
			if err := testkit.CheckQuery(query, native, fromRules...); err != nil {
				t.Errorf("%s: %v", where, err)
			}
			// Only in this form does Grafana's escaping of a value keep it text.
			for _, use := range regexp.MustCompile(`(=~")?\$(\w+)`).FindAllStringSubmatch(query, -1) {
				if use[1] == "" || !slices.Contains(defined, use[2]) {
					t.Errorf("%s: %s is not an earlier variable in a regular expression", where, use[0])
				}
			}
		}
		for _, v := range d.Templating.List[1:] {
			parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(*v.Query.String)
			check(v.Name, fmt.Sprintf("group by (%s) (%s)", parts[2], parts[1]))
			defined = append(defined, v.Name)
		}
		if !slices.Equal(defined[:3], []string{"target", "model", "profile"}) ||
			d.Templating.List[0].Type != dashboard.VariableTypeDatasource {
			t.Errorf("the variables are %v", defined)
		}
		check("reloads", *d.Annotations.List[0].Expr)
		for _, p := range panels(d) {
			for _, target := range p.Targets {
				check(*p.Title, target.(*prometheus.Dataquery).Expr)
			}
		}
	})
}

func TestAnUnknownNameIsRefused(t *testing.T) {
	if _, err := JSON("../go", false); err == nil || !strings.Contains(err.Error(), "slo, latency, fleet") {
		t.Errorf("got %v", err)
	}
}
