package main

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/config"

	"github.com/llmload/llmload/collector/push"
	"github.com/llmload/llmload/internal/text"
)

const maxHeaderFileBytes = 64 << 10

type pushFlags struct {
	url, protocol, headerFile *string
	interval                  *time.Duration
	headers, labels           *[]string
}

func addPushFlags(clause *kingpin.CmdClause) pushFlags {
	return pushFlags{
		url: clause.Flag("push.url", "Push metrics to this URL, "+
			"such as http://victoria:8428/api/v1/import/prometheus.").
			Envar("LLMLOAD_PUSH_URL").PlaceHolder("URL").String(),
		protocol: clause.Flag("push.protocol", "What --push.url takes: text, or remote-write, "+
			"which has native histograms and outlasts an outage.").
			Default("text").Enum("text", "remote-write"),
		interval: clause.Flag("push.interval", "Time between pushes.").Default("15s").Duration(),
		headers: clause.Flag("push.header", "Header to send with each push. Repeat it for more.").
			Envar("LLMLOAD_PUSH_HEADER").PlaceHolder(`"NAME: VALUE"`).Strings(),
		headerFile: clause.Flag("push.header-file", "File of headers to send with each push, one a line.").
			PlaceHolder("FILE").String(),
		labels: clause.Flag("push.label", "Label to add to each pushed series. "+
			"Repeat it for more. job and instance have defaults.").
			PlaceHolder("NAME=VALUE").Strings(),
	}
}

// config returns nil if nothing is to be pushed. defaultLabels yield to --push.label.
func (f pushFlags) config(defaultLabels map[string]string) (*push.Config, error) {
	if *f.url == "" {
		if *f.headerFile != "" || len(*f.labels) > 0 || *f.protocol != "text" {
			return nil, usageErrorf("--push.protocol, --push.header-file and --push.label need --push.url")
		}
		return nil, nil
	}
	wanted := &push.Config{
		URL:         *f.url,
		RemoteWrite: *f.protocol == "remote-write",
		Interval:    *f.interval,
		Headers:     map[string]config.Secret{},
		Labels:      map[string]string{},
	}
	if *f.headerFile != "" {
		if err := readHeaderFile(*f.headerFile, wanted.Headers); err != nil {
			return nil, usageErrorf("--push.header-file: %w", err)
		}
	}
	for _, header := range *f.headers {
		if !addHeader(header, wanted.Headers) {
			return nil, usageErrorf(`--push.header must have the form "Name: value"`)
		}
	}
	maps.Copy(wanted.Labels, defaultLabels)
	for _, label := range *f.labels {
		name, value, found := strings.Cut(label, "=")
		if !found {
			return nil, usageErrorf("--push.label %q must have the form name=value", label)
		}
		wanted.Labels[name] = value
	}
	if err := wanted.Validate(); err != nil {
		return nil, usageErrorf("%w", err)
	}
	return wanted, nil
}

func addHeader(line string, headers map[string]config.Secret) bool {
	name, value, found := strings.Cut(line, ":")
	if found {
		headers[strings.TrimSpace(name)] = config.Secret(strings.TrimSpace(value))
	}
	return found
}

func readHeaderFile(path string, headers map[string]config.Secret) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := text.Read(file, maxHeaderFileBytes)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for i, line := range strings.Split(string(lines), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !addHeader(line, headers) {
			return fmt.Errorf(`%s:%d: a line must have the form "Name: value"`, path, i+1)
		}
	}
	return nil
}
