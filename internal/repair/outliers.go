package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/outlier"
)

// wildItem is how many times as long as any ordinary item an outlier must be.
// Popular items stand out in factors of counts, and they matter most to scores.
const wildItem = 10

// withoutOutliers returns m with ordinary vectors in place of those that would
// swamp a fit, and the items among these. Of users, it keeps the vectors of
// a cohort alone, unless that is nil.
func (r *repairer) withoutOutliers(ctx context.Context, m *model.Model, cohort []int32) (*model.Model, []int32) {
	users := outlier.Find(ctx, m.Vectors)
	r.warnOfOutliers("user", users.Rows, m.Users.At)
	if cohort != nil {
		users = users.Within(cohort)
	}
	out := m.Copy()
	out.Vectors = cleanedUsers(users)
	if m.Source == nil || m.Plain == nil {
		return out, nil
	}
	table, dim := m.Plain.Items(), m.Vectors.Cols
	if m.Source.UserBias {
		dim--
	}
	factors := table.Columns(0, dim)
	found := outlier.Find(ctx, factors)
	items := wildRows(factors, found.Rows)
	if len(items) == 0 {
		return out, nil
	}
	cleaned, _ := found.Cleaned()
	biases, _ := outlier.Find(ctx, table.Columns(dim, table.Cols)).Cleaned()
	table = table.Clone()
	copyRows(table, kernel.Join(cleaned, biases), items)
	out.SetItemSide(m.Plain.WithItems(table), nil)
	r.warnOfOutliers("item", items, m.Items.At)
	return out, items
}

func cleanedUsers(users outlier.Set) kernel.Matrix {
	cleaned, _ := users.Cleaned()
	for _, u := range users.Rows {
		if isConstant(users.Matrix().Row(int(u))) {
			clear(cleaned.Row(int(u))) // It says nothing of its user.
		}
	}
	return cleaned
}

// wildRows returns those of the ascending outliers that are constant or very long.
func wildRows(x kernel.Matrix, outliers []int32) []int32 {
	var longest float32
	for i := range x.Rows {
		if _, odd := slices.BinarySearch(outliers, int32(i)); !odd {
			longest = max(longest, kernel.Dot(x.Row(i), x.Row(i)))
		}
	}
	return slices.DeleteFunc(slices.Clone(outliers), func(i int32) bool {
		row := x.Row(int(i))
		return !isConstant(row) && kernel.Dot(row, row) < wildItem*wildItem*longest
	})
}

func isConstant(row []float32) bool { return slices.Min(row) == slices.Max(row) }

func copyRows(to, from kernel.Matrix, rows []int32) {
	for _, i := range rows {
		copy(to.Row(int(i)), from.Row(int(i)))
	}
}

func (r *repairer) warnOfOutliers(kind string, rows []int32, id func(int) string) {
	if len(rows) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"Far outside the others, or filled with one number: %d of the %s vectors, such as that of %q. The repair was fitted and priced without those values, and may not hold for those %ss.",
			len(rows), kind, id(int(rows[0])), kind))
	}
}
