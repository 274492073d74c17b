package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/server"
	"github.com/evenhand-go/evenhand/internal/table"
)

func (a *app) serveCommand() *cobra.Command {
	var (
		data    dataFlags
		options server.Options
	)
	cmd := &cobra.Command{
		Use:   "serve [MODEL] [--data D] [--balance COL] [--listen 127.0.0.1:8080]",
		Short: "Serve lists, predictions and filtered vectors over HTTP",
		Long: `Serve a model over HTTP; /openapi.json describes the routes. Lists leave out the user's
own items in --data; without it, callers name them in exclude.

/v1/rank re-ranks candidates within the floors and caps of rerank, and needs no model if
they come with scores. The other routes give the model's own lists.

If EVENHAND_TOKEN is set, callers must send it as a bearer token. SIGHUP reads the model and
the data again, and SIGTERM stops the server once the requests under way are answered.`,
		Example: `  evenhand serve fair.safetensors --data ml-1m
  curl 'http://127.0.0.1:8080/v1/users/1/recommendations?k=5'
  evenhand serve --items items.csv --balance seller --floor 0.5 --position-weights log`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && options.Balance != "" {
				return nil
			}
			if len(args) == 0 {
				return errors.New("serve takes a model file, or --balance to rank candidates alone")
			}
			return oneModel(cmd, args)
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			options.Token = os.Getenv(server.TokenVariable)
			if err := options.Check(); err != nil {
				return usage(err)
			}
			return a.serve(ctx, args, data, options)
		}),
	}
	data.bind(cmd)
	bind(cmd, mainSection, &options)
	bind(cmd, mainSection, &options.Limits)
	return cmd
}

func (a *app) serve(ctx context.Context, models []string, data dataFlags, options server.Options) error {
	if a.threads > 0 {
		runtime.GOMAXPROCS(a.threads)
	}
	// From here on, SIGHUP does not end the process.
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	s, err := server.New(ctx, func(ctx context.Context) (m *evenhand.Model, d *evenhand.Dataset, err error) {
		kind := ""
		if a.told = nil; len(models) > 0 {
			if m, err = evenhand.LoadModelContext(ctx, models[0]); err != nil {
				return nil, nil, err
			}
			kind = m.Kind()
		}
		if data.path != "" || data.options.Items != "" {
			d, err = a.loadData(ctx, data, kind)
		}
		return m, d, err
	}, options, evenhand.Version(), a.logger())
	if err != nil {
		return err
	}
	listener, err := s.Listen()
	if err != nil {
		return err
	}
	address := struct {
		URL string `json:"url"`
	}{"http://" + listener.Addr().String()}
	if a.say("Listening on %s", address.URL); a.json {
		err = table.JSON(address)(a.stdout)
	}
	if err == nil {
		err = a.stdout.Flush()
	}
	if err != nil {
		return err
	}
	a.drains.Store(true)
	return s.Serve(ctx, listener, reload)
}

// logger is for commands that run until they are stopped.
func (a *app) logger() *slog.Logger {
	options := &slog.HandlerOptions{}
	if a.quiet {
		options.Level = slog.LevelError
	}
	if a.json {
		return slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	return slog.New(slog.NewTextHandler(a.stderr, options))
}
