package linear

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// Cut keeps the leading coordinates and removes nothing else: the control for
// erase. By default it keeps as many as erase would without inference.
func Cut() userside.Method {
	return userside.Method{Name: "cut", Fit: fitCut, Check: Check, Samples: true, Reads: func(job userside.Job) []string {
		if job.Settings.Keep != 0 {
			return Reads(job)
		}
		return append(Reads(job), "strength")
	}}
}

func fitCut(ctx context.Context, job userside.Job) (userside.Fix, error) {
	c, err := userside.NewSample(ctx, job)
	if err != nil {
		return userside.Fix{}, err
	}
	given, err := c.Labels(job.Labels)
	if err != nil {
		return userside.Fix{}, err
	}
	directions, err := Directions(ctx, c, given, kernel.Matrix{}, cmp.Or(job.Settings.Strength, 1), 0)
	if err != nil {
		return userside.Fix{}, err
	}
	keep := min(cmp.Or(job.Settings.Keep, max(1, directions.Cols)), c.Rank())
	note := fmt.Sprintf("cut kept %d of %d dimensions. It is a control, and does not aim at any attribute.", keep, c.Rank())
	return linearFix(ctx, c, job, linalg.Identity(c.Rank()).Columns(0, keep), note)
}
