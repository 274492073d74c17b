// Package temporal hands out the parts of evenhand's jobs through a Temporal
// server, which sees only a folder's path and counts.
package temporal

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// Cluster is a task queue on a Temporal server.
type Cluster struct {
	address, namespace, queue string
	tls                       bool
}

// Bind adds the flags that name the server.
func (c *Cluster) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&c.address, "temporal", cmp.Or(os.Getenv("TEMPORAL_ADDRESS"), "127.0.0.1:7233"), "address of the Temporal server, or TEMPORAL_ADDRESS")
	flags.StringVar(&c.namespace, "namespace", cmp.Or(os.Getenv("TEMPORAL_NAMESPACE"), client.DefaultNamespace), "its namespace, or TEMPORAL_NAMESPACE")
	flags.StringVar(&c.queue, "queue", "evenhand", "the task queue that jobs and workers meet on")
	flags.BoolVar(&c.tls, "tls", false, "connect by TLS, as is always done if TEMPORAL_API_KEY is set")
}

func (c *Cluster) dial(ctx context.Context, logger *slog.Logger) (client.Client, error) {
	options := client.Options{HostPort: c.address, Namespace: c.namespace, Logger: warnings{log.NewStructuredLogger(logger)}}
	key := os.Getenv("TEMPORAL_API_KEY")
	if key != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	if c.tls || key != "" {
		options.ConnectionOptions.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	ctx, stop := context.WithTimeout(ctx, 15*time.Second)
	defer stop()
	connection, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w\nName the server with --temporal, or start one: temporal server start-dev --ip 127.0.0.1", c.address, err)
	}
	return connection, nil
}

// warnings drops the SDK's chatter.
type warnings struct{ log.Logger }

func (warnings) Info(string, ...any) {}
