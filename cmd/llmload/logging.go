package main

import (
	"io"
	stdlog "log"
	"log/slog"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/go-kit/log"
	slogkit "github.com/tjhop/slog-gokit"

	"github.com/llmload/llmload/internal/secret"
)

var logLevels = map[string]slog.Level{
	"debug": slog.LevelDebug,
	"info":  slog.LevelInfo,
	"warn":  slog.LevelWarn,
	"error": slog.LevelError,
}

type logFlags struct {
	level, format *string
}

func addLogFlags(app *kingpin.Application) logFlags {
	return logFlags{
		level: app.Flag("log.level", "Least severe level to log: debug, info, warn or error.").
			Default("info").Enum("debug", "info", "warn", "error"),
		format: app.Flag("log.format", "Format of the log: logfmt or json.").Default("logfmt").Enum("logfmt", "json"),
	}
}

func (f logFlags) logger(out io.Writer) *slog.Logger {
	newLogger := log.NewLogfmtLogger
	if *f.format == "json" {
		newLogger = log.NewJSONLogger
	}
	handler := slogkit.NewGoKitHandler(newLogger(log.NewSyncWriter(out)), logLevels[*f.level])
	logger := slog.New(secret.Handler{Handler: handler})
	// net/http logs a server's stray bytes there, once for each request.
	stdlog.SetOutput(unquoting{logger})
	stdlog.SetFlags(0)
	return logger
}

// unquoting logs each line without what it quotes, which may be a part of anyone's reply.
type unquoting struct{ log *slog.Logger }

func (u unquoting) Write(line []byte) (int, error) {
	u.log.Debug(secret.WithoutQuotes(strings.TrimSpace(string(line))))
	return len(line), nil
}
