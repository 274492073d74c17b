package carry

import (
	"context"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/linalg"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// earlierShare is the weight of the earlier item side in a blend. Chosen on bpr
// and ml-1m, where the lists are then about as steady as the unrepaired ones.
const earlierShare = 1.0 / 3

// Blend moves the refitted items of a carried fix, in place, part of the way to
// the earlier model's, since each refit has noise of its own. It does nothing if
// the earlier model may have been trained on rows that are held out today.
func Blend(ctx context.Context, job userside.Job, fix userside.Fix, earlier *model.Model) error {
	_, bilinear := job.Model.Plain.(*scorer.Bilinear)
	_, wasBilinear := earlier.Plain.(*scorer.Bilinear)
	if fix.Items.Rows == 0 || !bilinear || !wasBilinear || earlier.Kind != job.Model.Kind || !earlier.Split.Precedes(job.Model.Split) {
		return nil
	}
	users, rows := sharedUsers(ctx, job, earlier)
	filtered, err := fix.VectorsOf(ctx, job.Model, users)
	if err != nil {
		return err
	}
	toEarlier, err := regress(ctx, filtered, earlier.Vectors.Gather(rows))
	if err != nil {
		return err
	}
	// An earlier item's factors q score today's vector x by (x·W + B)·q.
	table, dim := earlier.Plain.Items(), earlier.Vectors.Cols
	toToday := kernel.Join(toEarlier.W.Transposed(), kernel.RowMatrix(toEarlier.B).Transposed())
	turned := linalg.Product(table.Columns(0, dim), toToday)
	rowOf, _ := job.Model.Items.Match(earlier.Items)
	for item, row := range rowOf {
		if row < 0 {
			continue
		}
		old := turned.Row(int(row))
		old[len(old)-1] += table.Row(int(row))[dim]
		kernel.Scale(1-earlierShare, fix.Items.Row(item))
		kernel.Axpy(earlierShare, old, fix.Items.Row(item))
	}
	return nil
}
