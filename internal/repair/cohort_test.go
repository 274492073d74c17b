package repair

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/linear"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/table"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

// crowd returns too many users to fit to, of whom one in 101 is labelled. A
// user's gender is the row's parity, and shifts the first coordinate by 2.
func crowd() (*model.Model, *dataset.Dataset) {
	x, rng := kernel.NewMatrix(manyUsers+1000, 4), random.NewStream(1, "crowd", 0)
	var names dataset.IDList
	labels := dataset.NewTableBuilder("users", []string{"gender"}, table.Numbers{})
	for u := range x.Rows {
		for j := range x.Cols {
			x.Row(u)[j] = float32(4*random.Unit(rng.Uint64()) - 2)
		}
		x.Row(u)[0] += float32(2 * (u % 2))
		if names.Add(strconv.Itoa(u)); u%101 == 0 {
			labels.Add(strconv.Itoa(u), u, func(int) []byte { return []byte{"FM"[u%2]} })
		}
	}
	for u := 0; u < x.Rows; u += 20_200 {
		x.Row(u)[1] = 1e9
	}
	ids, _ := names.Number()
	none := dataset.NewRows(x.Rows, 0, false)
	return testenv.Must(model.Import(model.Outside{Users: model.Side{IDs: ids, Vectors: x}})),
		&dataset.Dataset{Users: ids, Items: &dataset.IDs{}, UserTable: labels.Finish(), Train: none, Valid: none, Test: none}
}

func TestACohortRepairsEveryoneAndOnlyASpentModelIsOverwritten(t *testing.T) {
	m, d := crowd()
	before := m.Vectors.Clone()
	repair := func(ctx context.Context) Outcome {
		return testenv.Must(Run(ctx, m, d, Options{Protect: []string{"gender"}, Method: []string{"leace"}}))
	}
	copied := repair(parallel.WithThreads(t.Context(), 1))
	if !slices.Equal(m.Vectors.Data, before.Data) {
		t.Fatal("the caller's model changed")
	}
	var gap float64
	for u := range before.Rows {
		if u%20_200 != 0 {
			gap += float64(copied.Model.Vectors.Row(u)[0]) * float64(2*(u%2)-1) / float64(before.Rows/2)
		}
	}
	// The first coordinate has a variance of 7/3, and the others of 4/3 each.
	if loss := copied.Model.Repairs[0].Reconstruction; math.Abs(gap) > 0.05 || math.Abs(loss-7.0/19) > 0.01 {
		t.Errorf("a gap of 2 became %.3f, for a reconstruction error of %.3f", gap, loss)
	}
	if told := strings.Join(append(copied.Warnings, copied.Notes...), "\n"); !strings.Contains(told, "27 of the user vectors") || !strings.Contains(told, "of the 525288 users") {
		t.Errorf("the outliers and the users are not counted among everyone:\n%s", told)
	}
	spent := repair(memory.WithSpentInput(parallel.WithThreads(t.Context(), 3))).Model
	if &spent.Vectors.Data[0] != &m.Vectors.Data[0] {
		t.Error("a spent model's table was not used again")
	}
	if !slices.Equal(spent.Vectors.Data, copied.Model.Vectors.Data) || spent.Signature.Usual != copied.Model.Signature.Usual ||
		spent.Repairs[0].Reconstruction != copied.Model.Repairs[0].Reconstruction {
		t.Error("the repair in place gave another model")
	}
}

func TestACohortKeepsScarceLabelsAndEachUsersRows(t *testing.T) {
	m, d := crowd()
	job := userside.Job{Model: m, Labels: []dataset.Attribute{testenv.Must(d.Attribute("gender"))}, Valid: d.Valid}
	job.Train = dataset.Rows{Start: dataset.UpTo[int](m.Users.Len() + 1), Item: dataset.UpTo[int32](m.Users.Len())}
	cohort := drawCohort(linear.LEACE(), job)
	part := narrowed(job, cohort)
	if got, want := targetOf(part.Labels[0]).Labelled(), targetOf(job.Labels[0]).Labelled(); got != want || len(cohort) > cohortUsers+want {
		t.Errorf("%d users have %d of the %d labels", len(cohort), got, want)
	}
	for i, u := range cohort {
		if part.Model.Users.At(i) != m.Users.At(int(u)) || part.Labels[0].Of[i] != job.Labels[0].Of[u] || !slices.Equal(part.Train.Items(i), []int32{u}) {
			t.Fatalf("row %d is not that of user %d", i, u)
		}
	}
	if drawCohort(userside.Method{}, job) != nil {
		t.Error("a method that may read everyone got a cohort")
	}
}
