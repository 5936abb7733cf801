package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/llmload/llmload/internal/promql"
)

// grafana10Schema is the schema version of Grafana 10.0. Later versions migrate up from it.
const grafana10Schema = 38

// board is a dashboard: rows of panels, under the variables that all boards share.
type board struct {
	uid, title, description, from string
	variables                     []*dashboard.QueryVariableBuilder
	rows                          []row
}

// row is a titled row. Its lines each share out the width evenly.
type row struct {
	title, repeat string
	lines         [][]panel
	// timeFrom and timeShift give its panels a period of their own, unless the dashboard's is set by dates.
	timeFrom, timeShift string
	collapsed           bool
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// variable offers the values of a label. All includes the series that lack the label.
func variable(label, title, series string) *dashboard.QueryVariableBuilder {
	return eachValue(label, title, series).AllValue(".*")
}

// eachValue is a variable whose All is the list of its values, which a row can repeat over.
func eachValue(label, title, series string) *dashboard.QueryVariableBuilder {
	query := "label_values(" + series + ", " + label + ")"
	return dashboard.NewQueryVariableBuilder(label).
		Label(title).
		Datasource(datasource()).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).
		IncludeAll(true).
		Current(dashboard.VariableOption{
			Text:  dashboard.StringOrArrayOfString{String: new("All")},
			Value: dashboard.StringOrArrayOfString{String: new("$__all")},
		})
}

func reloads() *dashboard.AnnotationQueryBuilder {
	return dashboard.NewAnnotationQueryBuilder().
		Name("Reloads").
		Datasource(datasource()).
		Enable(true).
		IconColor("blue").
		Expr(oneLine(`
			1000 * max by (instance) (llmload_config_last_reload_success_timestamp_seconds
			and on (job, instance) llmload_target_replicas{target=~"$target"})`)).
		UseValueForTime(true).
		Step("1m").
		TitleFormat("Config loaded").
		TextFormat("{{instance}}")
}

//nolint:staticcheck // the SDK prefers a newer format, which Grafana 10 cannot read
func (b board) build(edits []promql.Edit) (dashboard.Dashboard, error) {
	others := dashboard.NewDashboardLinkBuilder("llmload").
		Type(dashboard.DashboardLinkTypeDashboards).
		Tags([]string{"llmload"}).
		IncludeVars(true).
		KeepTime(true)
	builder := dashboard.NewDashboardBuilder(b.title).
		Uid(b.uid).
		Description(oneLine(b.description)).
		Tags([]string{"llmload"}).
		Time(b.from, "now").
		Refresh("1m").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(others).
		Annotation(reloads()).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(variable("target", "Target", "llmload_target_replicas")).
		WithVariable(variable("model", "Model", `llmload_profile_info{target=~"$target"}`)).
		WithVariable(variable("profile", "Profile", `llmload_profile_info{target=~"$target", model=~"$model"}`))
	for _, v := range b.variables {
		builder.WithVariable(v)
	}
	var id uint32
	for _, r := range b.rows {
		id++
		header := dashboard.NewRowBuilder(r.title).Id(id)
		if r.repeat != "" {
			header.Repeat(r.repeat)
		}
		var panels []placedPanel
		for _, line := range r.lines {
			for _, p := range line {
				id++
				panels = append(panels, placedPanel{
					panel: p,
					id:    id,
					width: 24 / uint32(len(line)),
					in:    r,
					edits: edits,
				})
			}
		}
		addRow(builder, header, r.collapsed, panels)
	}
	built, err := builder.Build()
	built.SchemaVersion = grafana10Schema
	return built, err
}

// addRow puts the panels inside a collapsed row, and after an open one.
//
//nolint:staticcheck // as for build
func addRow(builder *dashboard.DashboardBuilder, header *dashboard.RowBuilder, collapsed bool, panels []placedPanel) {
	if collapsed {
		for _, p := range panels {
			header.WithPanel(p)
		}
		builder.WithRow(header.Collapsed(true))
		return
	}
	builder.WithRow(header)
	for _, p := range panels {
		builder.WithPanel(p)
	}
}
