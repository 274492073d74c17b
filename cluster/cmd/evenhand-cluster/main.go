// Command evenhand-cluster spreads evenhand's sweeps, lists and audits over
// machines, through Temporal.
package main

import (
	"os"

	"github.com/evenhand-go/evenhand/cluster/internal/temporal"
	"github.com/evenhand-go/evenhand/internal/cli"
)

func main() { os.Exit(cli.ClusterMain(&temporal.Cluster{})) }
