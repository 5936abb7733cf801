package main

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/bench/translate"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/settings"
)

//go:embed templates
var templates embed.FS

func initCommand(app *kingpin.Application) command {
	clause := app.Command("init", "Print a config to start from.")
	template := clause.Flag("template",
		"starter (the default), canary, gate for a release gate, sweep, or submission for MLPerf's scenarios.").
		PlaceHolder("NAME").Enum("starter", "canary", "gate", "sweep", "submission")
	from := clause.Flag("from", "Print the equal of this inference-perf or inference-endpoint config.").
		PlaceHolder("FILE").String()
	return command{clause, func(_ context.Context, out console) error {
		var text []byte
		var err error
		switch {
		case *from != "" && *template != "":
			return usageErrorf("give --template or --from, not both")
		case *from != "":
			text, err = translateConfig(*from, out)
		default:
			text, err = templates.ReadFile("templates/" + cmp.Or(*template, "starter") + ".yml")
		}
		if err == nil {
			_, err = out.stdout.Write(text)
		}
		return err
	}}
}

func translateConfig(path string, out console) ([]byte, error) {
	data, err := config.Read(path)
	if err != nil {
		return nil, err
	}
	translated, warnings, recognised, err := translate.Config(path, data)
	if err != nil {
		return nil, err
	}
	if !recognised {
		return nil, whyNotTranslated(path, data)
	}
	text, notes, err := translate.Print(translated, data)
	warn(out, append(warnings, notes...))
	const header = "# llmload bench runs this once, as its bench section says. " +
		"The daemon sends each profile's load for good.\n"
	return append([]byte(header), text...), err
}

func whyNotTranslated(path string, data []byte) error {
	document, err := settings.Parse(path, data)
	switch {
	case err != nil:
		return err
	case slices.Contains(document.Keys(), "targets"):
		return fmt.Errorf("%s is a config of llmload already", path)
	}
	return fmt.Errorf("%s has neither the server of an inference-perf config "+
		"nor the endpoint_config of an inference-endpoint one", path)
}
