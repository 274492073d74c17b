package linear

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// LEACE is the method of Belrose et al. (2023): whiten, project out the
// covariances with the labels, and unwhiten. Each attribute's classes then have
// equal means among its labelled users. With Keep, it works on that many
// leading coordinates and drops the rest.
func LEACE() userside.Method {
	return userside.Method{Name: "leace", Fit: fitLEACE, Check: Check, Reads: Reads, KeepsItems: true, Samples: true}
}

func fitLEACE(ctx context.Context, job userside.Job) (userside.Fix, error) {
	// The closed form leaves the item side alone unless asked.
	job.Settings.Train = cmp.Or(job.Settings.Train, "filter")
	c, err := userside.NewSample(ctx, job)
	if err != nil {
		return userside.Fix{}, err
	}
	rank := c.Rank()
	c = c.Narrowed(cmp.Or(job.Settings.Keep, rank))
	given, err := c.Labels(job.Labels)
	if err != nil {
		return userside.Fix{}, err
	}
	directions, err := blindDirections(ctx, c, given)
	if err != nil {
		return userside.Fix{}, err
	}
	// Equal weights make the map back the transpose, as in the paper.
	c.Weights = nil
	return linearFix(ctx, c, job, directions, fmt.Sprintf("leace kept %d of %d dimensions.", directions.Cols, rank))
}

// blindDirections returns orthonormal columns that span the directions with no
// covariance with any label.
func blindDirections(ctx context.Context, c *userside.Sample, given []userside.Labels) (kernel.Matrix, error) {
	spanned := kernel.NewMatrix(c.Rank(), c.Rank())
	for _, d := range given {
		cross, err := linalg.CrossCovariance(ctx, d.Centred(), c.Coords.Gather(d.Known), nil, nil, nil)
		if err != nil {
			return kernel.Matrix{}, err
		}
		// Rows of one length keep a rare class from being taken for rounding.
		for class := range cross.Rows {
			linalg.Normalise(cross.Row(class))
		}
		kernel.MulAddTN(spanned, cross, cross)
	}
	values, vectors, err := linalg.Eigen(spanned)
	if err != nil {
		return kernel.Matrix{}, err
	}
	telling := 0
	for telling < len(values) && values[telling] > userside.RoundingShare/10*values[0] {
		telling++
	}
	return vectors.Columns(telling, len(values)), nil
}
