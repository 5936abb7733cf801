package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/heatmap"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/llmload/llmload/internal/promql"
)

// panel is what differs from one panel to the next.
type panel struct {
	title       string
	description string
	unit        string
	// look is made by one of the functions below. Without one, the panel is a graph.
	look cog.Builder[dashboard.Panel]
	// empty is shown when the queries return nothing, where that has a meaning.
	empty   string
	queries []query
}

// placedPanel is a panel on a board, as a builder that the SDK can lay out.
type placedPanel struct {
	panel panel
	id    uint32
	width uint32
	in    row
	edits []promql.Edit
}

func (placed placedPanel) Build() (dashboard.Panel, error) {
	p := placed.panel
	if p.look == nil {
		p.look = graph(p.unit)
	}
	built, err := p.look.Build()
	if err != nil {
		return built, err
	}
	built.Id = &placed.id
	built.Title = &p.title
	built.Description = new(oneLine(p.description))
	built.Datasource = new(datasource())
	built.GridPos = &dashboard.GridPos{W: placed.width, H: built.GridPos.H} // rows may share a look
	built.FieldConfig.Defaults.Unit = &p.unit
	if built.FieldConfig.Overrides == nil {
		built.FieldConfig.Overrides = []dashboard.DashboardFieldConfigSourceOverrides{}
	}
	if placed.in.timeFrom != "" {
		built.TimeFrom = &placed.in.timeFrom
	}
	if placed.in.timeShift != "" {
		built.TimeShift = &placed.in.timeShift
	}
	if built.Type == "stat" && p.unit == units.PercentUnit {
		built.FieldConfig.Defaults.Decimals = new(2.0)
	}
	if p.empty != "" {
		built.FieldConfig.Defaults.NoValue = &p.empty
	}
	for i, q := range p.queries {
		target, err := q.build(i, placed.edits)
		if err != nil {
			return built, fmt.Errorf("%s: %w", p.title, err)
		}
		built.Targets = append(built.Targets, target)
	}
	return built, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func graph(unit string) *timeseries.PanelBuilder {
	look := lines().Min(0)
	// Grafana gives a graph of zeros an axis up to 100, or 10,000%.
	if unit == units.Short {
		look.AxisSoftMax(1)
	} else if unit != units.Seconds {
		look.AxisSoftMax(0.1)
	}
	return look
}

// lines are never stacked. A point covers at least a minute, since a canary sends little.
func lines() *timeseries.PanelBuilder {
	legend := common.NewVizLegendOptionsBuilder().
		ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).
		Placement(common.LegendPlacementBottom).
		Calcs([]string{})
	tooltip := common.NewVizTooltipOptionsBuilder().
		Mode(common.TooltipDisplayModeMulti).
		Sort(common.SortOrderDescending)
	return timeseries.NewPanelBuilder().
		Height(8).
		Interval("1m").
		LineWidth(1).
		FillOpacity(0).
		ShowPoints(common.VisibilityModeAuto).
		Legend(legend).
		Tooltip(tooltip)
}

// figure shows one number for each series, in the colour of the highest step that it has reached.
func figure(baseColour string, steps ...dashboard.Threshold) *stat.PanelBuilder {
	colours := dashboard.NewThresholdsConfigBuilder().
		Mode(dashboard.ThresholdsModeAbsolute).
		Steps(append([]dashboard.Threshold{{Color: baseColour}}, steps...))
	return stat.NewPanelBuilder().
		Height(5).
		Thresholds(colours).
		GraphMode(common.BigValueGraphModeNone).
		ColorMode(common.BigValueColorModeValue).
		TextMode(common.BigValueTextModeValueAndName).
		Orientation(common.VizOrientationAuto).
		Text(common.NewVizTextDisplayOptionsBuilder().TitleSize(14).ValueSize(20)).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
}

// list is a figure for each series, one below another.
func list(baseColour string, steps ...dashboard.Threshold) *stat.PanelBuilder {
	return figure(baseColour, steps...).Height(6).Orientation(common.VizOrientationHorizontal)
}

func from(value float64, colour string) dashboard.Threshold {
	return dashboard.Threshold{Value: &value, Color: colour}
}

func distribution() *heatmap.PanelBuilder {
	colours := heatmap.NewHeatmapColorOptionsBuilder().
		Mode(heatmap.HeatmapColorModeScheme).
		Scheme("Oranges").
		Fill("dark-orange").
		Exponent(0.5).
		Steps(64)
	return heatmap.NewPanelBuilder().
		Height(8).
		Interval("1m").
		MaxDataPoints(120).
		Calculate(false).
		Color(colours).
		Tooltip(heatmap.NewHeatmapTooltipBuilder().Mode(common.TooltipDisplayModeSingle)).
		YAxis(heatmap.NewYAxisConfigBuilder().Unit(units.Seconds).AxisPlacement(common.AxisPlacementLeft))
}
