package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/settings"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// targetFlags describe one target, in place of a config file.
type targetFlags struct {
	file, model, api, apiKey, apiKeyFile, maxTokensField *string
	urls                                                 *[]string
}

func addTargetFlags(clause *kingpin.CmdClause) targetFlags {
	f := addServerFlags(clause)
	f.urls = clause.Flag("url", "URL of a server, in place of a config file. May be repeated.").Strings()
	return f
}

// addServerFlags has all but the URL.
func addServerFlags(clause *kingpin.CmdClause) targetFlags {
	return targetFlags{
		urls:  new([]string),
		file:  clause.Flag("config.file", "Config file.").PlaceHolder("FILE").String(),
		model: clause.Flag("model", "Model to ask for. By default, the first that the server lists.").String(),
		api: clause.Flag("api", "The server's API: chat (the default), completions, responses, embeddings, "+
			"anthropic, sglang, tgi, ollama, triton or jetstream.").String(),
		apiKey: clause.Flag("api-key", "API key for --url. Other users can see a flag, so prefer the variable.").
			Envar("LLMLOAD_API_KEY").PlaceHolder("KEY").String(),
		apiKeyFile: clause.Flag("api-key-file", "File that holds the API key.").PlaceHolder("FILE").String(),
		maxTokensField: clause.Flag("max-tokens-field",
			"Field that caps the output: max_tokens or max_completion_tokens. By default, whichever is taken.").
			PlaceHolder("FIELD").String(),
	}
}

// validate insists on either a file or a URL, since flags beside a file would be ignored.
func (f targetFlags) validate() error {
	switch {
	case *f.file == "" && strings.Join(*f.urls, "") == "":
		return usageErrorf("give --url or --config.file; to see llmload at work with no server, try: llmload demo")
	case *f.file != "" && strings.Join(*f.urls, "")+*f.model+*f.api+*f.apiKeyFile+*f.maxTokensField != "":
		return usageErrorf("--config.file describes the targets itself; " +
			"leave out --url, --model, --api, --api-key-file and --max-tokens-field")
	}
	return nil
}

// config returns the config that sends the profiles to the flags' target.
func (f targetFlags) config(profiles ...loadconfig.Profile) (*config.Config, error) {
	var target config.Target
	target.SetDefaults()
	target.Model, target.APIKeyFile = *f.model, *f.apiKeyFile
	if *f.apiKeyFile == "" {
		target.APIKey = promconfig.Secret(*f.apiKey)
	}
	if *f.api != "" {
		target.API = strings.ToLower(*f.api)
	}
	if *f.maxTokensField != "" {
		target.MaxTokensField = *f.maxTokensField
	}
	whole := new(config.Config)
	whole.SetDefaults()
	whole.Profiles = profiles
	for i, url := range *f.urls {
		if target.Name, target.URL = "default", url; len(*f.urls) > 1 {
			target.Name = "server-" + strconv.Itoa(i+1)
		}
		whole.Targets = append(whole.Targets, target)
	}
	if err := whole.Complete(); err != nil {
		return nil, flagError(err)
	}
	return whole, nil
}

// flagError words a fault in a config that flags made by the flag, which is named after its key.
func flagError(err error) error {
	if fault, ok := errors.AsType[*settings.Error](err); ok {
		return usageErrorf("--%s: %w", strings.ReplaceAll(fault.Path[len(fault.Path)-1], "_", "-"), fault.Err)
	}
	return usageErrorf("%w", err)
}

// load reads the config file, or else returns the config that sends profile to the flags' target.
func (f targetFlags) load(profile loadconfig.Profile) (*config.Config, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	if *f.file != "" {
		return config.Load(*f.file)
	}
	return f.config(profile)
}

// loadOne also picks the named target, or the first, which must be one server.
func (f targetFlags) loadOne(profile loadconfig.Profile, name, replica string) (*config.Config, config.Target, error) {
	loaded, err := f.load(profile)
	if err != nil {
		return nil, config.Target{}, err
	}
	place := slices.IndexFunc(loaded.Targets, func(t config.Target) bool { return name == "" || t.Name == name })
	switch {
	case len(*f.urls) > 1:
		return nil, config.Target{}, usageErrorf("this command takes one --url")
	case place < 0:
		return nil, config.Target{}, usageErrorf("--target: there is no target named %q", name)
	case loaded.Targets[place].Discovery != nil && replica == "":
		return nil, config.Target{}, usageErrorf("target %q finds its replicas by discovery; name one with --replica",
			loaded.Targets[place].Name)
	}
	return loaded, loaded.Targets[place], nil
}
