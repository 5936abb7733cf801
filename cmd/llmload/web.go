package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"
)

// webFlags are exporter-toolkit's: addresses, TLS, basic auth and systemd's socket.
type webFlags struct {
	*web.FlagConfig
}

func addWebFlags(clause *kingpin.CmdClause, defaultAddress string) webFlags {
	return webFlags{kingpinflag.AddFlags(clause, defaultAddress)}
}

// addShowBodiesFlag has one name in every command, so that a withheld message can give it.
func addShowBodiesFlag(clause *kingpin.CmdClause) *bool {
	const help = "Show your own prompts, their replies, and the server's errors, which may quote them."
	return clause.Flag("web.show-bodies", help).Bool()
}

// instance tells this process from others, on this host too.
func (f webFlags) instance() string {
	host, _ := os.Hostname()
	_, port, _ := net.SplitHostPort((*f.WebListenAddresses)[0])
	return net.JoinHostPort(host, port)
}

type webServer struct {
	// url has the first address that is listened on. failed yields the reason if serving stops by itself.
	url    string
	failed <-chan error
	close  func()
}

// listen returns once the server takes connections, so that a port in use stops llmload before any traffic.
func (f webFlags) listen(ctx context.Context, handler http.Handler, log *slog.Logger) (webServer, error) {
	if err := web.Validate(*f.WebConfigFile); err != nil {
		return webServer{}, fmt.Errorf("--web.config.file: %w", err)
	}
	listening, failed := make(chan string, 1), make(chan error, 1)
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		BaseContext: func(listener net.Listener) context.Context {
			select {
			case listening <- listener.Addr().String():
			default:
			}
			return context.WithoutCancel(ctx)
		},
	}
	go func() { failed <- web.ListenAndServe(server, f.FlagConfig, log) }()
	select {
	case address := <-listening:
		scheme := "http://"
		// The toolkit sets this, to read the certificate again for each client.
		if server.TLSConfig != nil && server.TLSConfig.GetConfigForClient != nil {
			scheme = "https://"
		}
		return webServer{url: scheme + address, failed: failed, close: func() { _ = server.Close() }}, nil
	case err := <-failed:
		return webServer{}, fmt.Errorf("%w; try another --web.listen-address", err)
	}
}
