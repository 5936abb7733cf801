package main

import (
	"context"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/collector/push"
)

const retireTimeout = 15 * time.Second

func retireCommand(app *kingpin.Application) command {
	clause := app.Command("retire", "Tell the alerts that a site has stopped pushing for good. "+
		"Give the push flags that it ran with; a label named instance retires only that process.")
	flags := addPushFlags(clause)
	return command{clause, func(ctx context.Context, out console) error {
		if *flags.url == "" || len(*flags.labels) == 0 {
			return usageErrorf("give --push.url, and name the site as its pushes did, such as --push.label=site=fra")
		}
		config, err := flags.config(map[string]string{"instance": ""})
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, retireTimeout)
		defer cancel()
		site, err := push.Retire(ctx, *config, out.log)
		if err != nil {
			return fmt.Errorf("telling the receiver: %w", err)
		}
		which := "every process"
		if instance := config.Labels["instance"]; instance != "" {
			which = instance
		}
		fmt.Fprintf(out.stdout, "Retired %s of %s, if it has stopped. That name must be the alert's pushed_as.\n",
			which, site)
		return nil
	}}
}
