// Command evenhand finds and removes unfairness in recommender and
// student-assessment models.
package main

import (
	"os"

	"github.com/evenhand-go/evenhand/internal/cli"
)

func main() { os.Exit(cli.Main()) }
