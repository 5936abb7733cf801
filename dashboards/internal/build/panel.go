package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/heatmap"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// panel is what differs from one panel to the next. Its look is one of the functions below.
type panel struct {
	title, description, unit string
	look                     cog.Builder[dashboard.Panel]
	queries                  []*prometheus.DataqueryBuilder
	// empty is shown when the queries return nothing, where that has a meaning.
	empty     string
	id, width uint32
}

// Build makes panel a builder that the SDK can lay out.
func (p panel) Build() (dashboard.Panel, error) {
	built, err := p.look.Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description = &p.id, &p.title, &p.description
	built.Datasource = new(datasource())
	built.GridPos.W = p.width
	built.FieldConfig.Defaults.Unit = &p.unit
	built.FieldConfig.Overrides = []dashboard.DashboardFieldConfigSourceOverrides{}
	if p.empty != "" {
		built.FieldConfig.Defaults.NoValue = &p.empty
	}
	for i, query := range p.queries {
		target, err := query.RefId(string(rune('A' + i))).Datasource(datasource()).Build()
		if err != nil {
			return built, err
		}
		built.Targets = append(built.Targets, target)
	}
	return built, nil
}

func overTime(expr, legend string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Expr(expr).LegendFormat(legend).Range()
}

func atEnd(expr, legend string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Expr(expr).LegendFormat(legend).Instant()
}

// graph draws lines, never stacked. A point covers at least a minute, since a canary sends little.
func graph(title, description, unit string, queries ...*prometheus.DataqueryBuilder) panel {
	look := lines().Min(0)
	// Grafana gives a graph of zeros an axis up to 100, or 10,000%.
	if unit == units.Short {
		look.AxisSoftMax(1)
	} else if unit != units.Seconds {
		look.AxisSoftMax(0.1)
	}
	return panel{title: title, description: description, unit: unit, queries: queries, look: look}
}

func lines() *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().
		Height(8).
		Interval("1m").
		LineWidth(1).
		FillOpacity(0).
		ShowPoints(common.VisibilityModeAuto).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom).Calcs([]string{})).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

func (p panel) orElse(empty string) panel {
	p.empty = empty
	return p
}

func (p panel) drawnAs(look cog.Builder[dashboard.Panel]) panel {
	p.look = look
	return p
}

// figure shows one number for each series, in the colour of the highest step that it has reached.
func figure(title, description, unit string, query *prometheus.DataqueryBuilder, colours *dashboard.ThresholdsConfigBuilder) panel {
	look := stat.NewPanelBuilder().
		Height(5).
		Thresholds(colours).
		GraphMode(common.BigValueGraphModeNone).
		ColorMode(common.BigValueColorModeValue).
		TextMode(common.BigValueTextModeValueAndName).
		Orientation(common.VizOrientationAuto).
		Text(common.NewVizTextDisplayOptionsBuilder().TitleSize(14).ValueSize(20)).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
	if unit == units.PercentUnit {
		look.Decimals(2)
	}
	return panel{title: title, description: description, unit: unit, queries: []*prometheus.DataqueryBuilder{query}, look: look}
}

// list is a figure for each series, one below another.
func list(title, description, unit string, query *prometheus.DataqueryBuilder, colours *dashboard.ThresholdsConfigBuilder) panel {
	p := figure(title, description, unit, query, colours)
	look, _ := p.look.(*stat.PanelBuilder)
	look.Height(6).Orientation(common.VizOrientationHorizontal)
	return p
}

func colours(base string, steps ...dashboard.Threshold) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(append([]dashboard.Threshold{{Color: base}}, steps...))
}

func from(value float64, colour string) dashboard.Threshold {
	return dashboard.Threshold{Value: &value, Color: colour}
}

func distribution(title, description, buckets string) panel {
	return panel{
		title: title, description: description, unit: units.Short,
		queries: []*prometheus.DataqueryBuilder{overTime(buckets, "{{le}}").Format(prometheus.PromQueryFormatHeatmap).Exemplar(true)},
		look: heatmap.NewPanelBuilder().
			Height(8).
			Interval("1m").
			MaxDataPoints(120).
			Calculate(false).
			Color(heatmap.NewHeatmapColorOptionsBuilder().Mode(heatmap.HeatmapColorModeScheme).Scheme("Oranges").Fill("dark-orange").Exponent(0.5).Steps(64)).
			Tooltip(heatmap.NewHeatmapTooltipBuilder().Mode(common.TooltipDisplayModeSingle)).
			YAxis(heatmap.NewYAxisConfigBuilder().Unit(units.Seconds).AxisPlacement(common.AxisPlacementLeft)),
	}
}
