package main

import (
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// column is one figure for each target and model.
type column struct {
	title, expr string
	with        fields
	unit        string
	// decimals is left to Grafana if it is zero.
	decimals int
	// colours are the steps that colour the figure. The first has no value.
	colours []dashboard.Threshold
	// words replace the figures 0, 1, 2 and so on.
	words []word
	// labels are those that expr has beside the target and the model. Each gets a column, after this one.
	labels []label
	// order is set for the one column by which the worst row comes first.
	order order
}

type word struct{ text, colour string }

type label struct{ name, title string }

type order int

const (
	lowestFirst order = iota + 1
	highestFirst
)

// organizing has the options of Grafana's transformation "organize", by the names that the fields come with.
type organizing struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Index   map[string]int    `json:"indexByName"`
	Rename  map[string]string `json:"renameByName"`
}

func (o organizing) add(field, title string) {
	o.Index[field] = len(o.Index)
	o.Rename[field] = title
}

// modelTable has a row for each target and model. Grafana merges the columns' queries by those labels.
func modelTable(title, description string, height uint32, columns ...column) panel {
	look := table.NewPanelBuilder().Height(height).MinWidth(90).CellHeight(common.TableCellHeightSm)
	look.Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{}))
	layout := organizing{
		Exclude: map[string]bool{"Time": true},
		Index:   make(map[string]int),
		Rename:  make(map[string]string),
	}
	layout.add("target", "Target")
	layout.add("model", "Model")
	look.OverrideByName("Model", []dashboard.DynamicConfigValue{{Id: "custom.minWidth", Value: 340}})
	var queries []query
	for i, c := range columns {
		queries = append(queries, query{expr: c.expr, with: c.with, instant: true, table: true})
		layout.add("Value #"+refID(i), c.title)
		for _, l := range c.labels {
			layout.add(l.name, l.title)
		}
		look.OverrideByName(c.title, c.properties())
		if c.order != 0 {
			by := common.NewTableSortByFieldStateBuilder().DisplayName(c.title).Desc(c.order == highestFirst)
			look.SortBy([]cog.Builder[common.TableSortByFieldState]{by})
		}
	}
	look.WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}})
	look.WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: layout})
	return panel{
		title:       title,
		description: description,
		unit:        units.Short,
		look:        look,
		empty:       "–",
		queries:     queries,
	}
}

func (c column) properties() []dashboard.DynamicConfigValue {
	properties := []dashboard.DynamicConfigValue{{Id: "unit", Value: c.unit}}
	if c.decimals > 0 {
		properties = append(properties, dashboard.DynamicConfigValue{Id: "decimals", Value: c.decimals})
	}
	if c.colours != nil {
		steps := dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: c.colours}
		properties = append(properties, dashboard.DynamicConfigValue{Id: "thresholds", Value: steps})
	}
	if c.words != nil {
		mapping := dashboard.NewValueMap()
		for figure, w := range c.words {
			mapping.Options[strconv.Itoa(figure)] = dashboard.ValueMappingResult{Text: &w.text, Color: &w.colour}
		}
		mappings := []*dashboard.ValueMap{mapping}
		properties = append(properties, dashboard.DynamicConfigValue{Id: "mappings", Value: mappings})
	}
	if c.colours != nil || c.words != nil {
		cell := common.NewTableColorTextCellOptions()
		properties = append(properties, dashboard.DynamicConfigValue{Id: "custom.cellOptions", Value: cell})
	}
	return properties
}
