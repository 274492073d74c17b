package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/refit"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// Each of these is well above what a method's own samples, and a search's probes, read.
const (
	// A cohort has cohortUsers drawn from everyone, and up to cohortLabels more for each attribute.
	cohortUsers, cohortLabels = 1 << 18, 1 << 16
	// manyUsers is the most that are not worth drawing from.
	manyUsers = 2 * cohortUsers
	// measuredUsers of so many give the reconstruction error.
	measuredUsers = 1 << 16
)

// cohortSize returns how many of the job's users a method needs, or 0 for all.
func cohortSize(method userside.Method, job userside.Job) int {
	users, size := job.Model.Vectors.Rows, cohortUsers
	if job.HasRows() && job.TrainsItems() {
		size = max(size, int(float64(users)*refit.MostRows/float64(job.Train.Len())))
	}
	if !method.Samples || users <= 2*size {
		return 0
	}
	return size
}

// drawCohort returns the ascending users who stand for a job's many, so that no step
// of a fit copies everyone's vectors. It returns nil where all are needed.
func drawCohort(method userside.Method, job userside.Job) []int32 {
	size := cohortSize(method, job)
	if size == 0 {
		return nil
	}
	lists := [][]int32{userside.SampleUsers(job.Model.Vectors, size, random.Hash(job.Seed, "cohort"))}
	for _, attribute := range job.Labels {
		// The same stream picks the same users for attributes disclosed together.
		lists = append(lists, random.Thin(job.Labelled(attribute), cohortLabels, random.NewStream(job.Seed, "cohort labels", 0)))
	}
	return userside.Union(lists...)
}

// narrowed returns the job of a cohort, whose vectors its model has already.
func narrowed(job userside.Job, cohort []int32) userside.Job {
	m := job.Model.Copy()
	job.DrawnFrom = m.Users.Len()
	m.Users, m.UsedLabels, m.StandardErrors = m.Users.Gather(cohort), nil, nil
	job.Model, job.Train, job.Valid = m, rowsOf(job.Train, cohort), rowsOf(job.Valid, cohort)
	job.Labels = slices.Clone(job.Labels)
	for a, attribute := range job.Labels {
		job.Labels[a].Of = targetOf(attribute).Gather(cohort).Labels
	}
	return job
}

func rowsOf(rows dataset.Rows, users []int32) dataset.Rows {
	size := 0
	for _, u := range users {
		size += len(rows.Items(int(u)))
	}
	out := dataset.NewRows(len(users), size, rows.Value != nil)
	for i, u := range users {
		out.Item, out.Value = append(out.Item, rows.Items(int(u))...), append(out.Value, rows.Values(int(u))...)
		out.Start[i+1] = out.Len()
	}
	return out
}

// inPlace reports whether the repaired vectors may take the place of a model's own.
func inPlace(ctx context.Context, users int) bool {
	return users > manyUsers && memory.InputIsSpent(ctx)
}

// checkMemory refuses a repair of users that will not fit. It counts what every method needs.
func checkMemory(ctx context.Context, method userside.Method, job userside.Job) error {
	// A fit holds about fitCopies of the vectors of its sample, and labelBytes a user go to sorting out labels.
	const sampled, fitCopies, labelBytes = 48 << 10, 12, 16
	x := job.Model.Vectors
	rows := cohortSize(method, job) + fitCopies*min(x.Rows, sampled)
	if !inPlace(ctx, x.Rows) {
		rows += x.Rows
	}
	return memory.Check(4*float64(rows)*float64(x.Cols)+labelBytes*float64(x.Rows),
		fmt.Sprintf("beside the model and the data, repairing %s", dataset.Count(x.Rows, "user")), "repair a model of a sample of the users and pass the rest through apply")
}
