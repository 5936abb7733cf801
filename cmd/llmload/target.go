package main

import (
	"errors"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen"
)

// targetFlags describe one target, in place of a config file.
type targetFlags struct {
	file, url, model, api, apiKey, apiKeyFile, maxTokensField *string
}

func addTargetFlags(clause *kingpin.CmdClause) targetFlags {
	return targetFlags{
		file:       clause.Flag("config.file", "Config file.").PlaceHolder("FILE").String(),
		url:        clause.Flag("url", "URL of one server, in place of a config file.").String(),
		model:      clause.Flag("model", "Model to ask for. By default, the first that the server lists.").String(),
		api:        clause.Flag("api", "The server's API: chat (the default), completions, responses, embeddings, anthropic, sglang, tgi or ollama.").String(),
		apiKey:     clause.Flag("api-key", "API key for --url. Other users can see a flag, so prefer the variable.").Envar("LLMLOAD_API_KEY").PlaceHolder("KEY").String(),
		apiKeyFile: clause.Flag("api-key-file", "File that holds the API key.").PlaceHolder("FILE").String(),
		maxTokensField: clause.Flag("max-tokens-field", "Field that caps the output: max_tokens (the default) or max_completion_tokens.").
			PlaceHolder("FIELD").String(),
	}
}

// validate insists on either a file or a URL, since flags beside a file would be ignored.
func (f targetFlags) validate() error {
	switch {
	case *f.file == "" && *f.url == "":
		return usageErrorf("give --url or --config.file; to see llmload at work with no server, try: llmload demo")
	case *f.file != "" && *f.url+*f.model+*f.api+*f.apiKeyFile+*f.maxTokensField != "":
		return usageErrorf("--config.file describes the targets itself; leave out --url, --model, --api, --api-key-file and --max-tokens-field")
	}
	return nil
}

// config returns the config that sends profile to the flags' target.
func (f targetFlags) config(profile loadgen.Profile) (*config.Config, error) {
	var target config.Target
	target.SetDefaults()
	target.Name, target.URL, target.Model, target.APIKeyFile = "default", *f.url, *f.model, *f.apiKeyFile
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
	whole.Targets, whole.Profiles = []config.Target{target}, []loadgen.Profile{profile}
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
func (f targetFlags) load(profile loadgen.Profile) (*config.Config, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	if *f.file != "" {
		return config.Load(*f.file)
	}
	return f.config(profile)
}
