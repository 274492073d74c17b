package distributed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// backwardsTwice runs parts in an order, and as often, as a cluster might.
func backwardsTwice(w *Worker) Spreader {
	return func(ctx context.Context, folder string, stages []int) (int, error) {
		for turn := 2*stages[0] - 1; turn >= 0; turn-- {
			if _, err := w.Run(ctx, Part{Folder: folder, Index: turn / 2}); err != nil {
				return 0, err
			}
		}
		return stages[0], nil
	}
}

func TestAJobEndsCleanly(t *testing.T) {
	ctx, shared, path := t.Context(), t.TempDir(), filepath.Join(t.TempDir(), "rows.csv")
	rows := "user,item,rating\n"
	for row := range 600 {
		rows += fmt.Sprintln(row%31, row%47, 1+row%5)
	}
	check(t, os.WriteFile(path, []byte(strings.ReplaceAll(rows, " ", ",")), 0o666))
	m := testenv.Must(evenhand.Train(ctx, testenv.Must(evenhand.LoadDataset(ctx, path, evenhand.DataOptions{})), evenhand.TrainOptions{Dim: 4}))
	var lists []evenhand.List
	recommend := func(ctx context.Context) error {
		d, err := evenhand.LoadDataset(ctx, path, evenhand.DataOptions{})
		if err == nil {
			lists, err = m.Recommend(ctx, d, 3)
		}
		return err
	}
	check(t, recommend(ctx))
	want := fmt.Sprint(lists)
	by := func(spread Spreader) error {
		return Client{Shared: shared, Shards: 7, Spread: spread}.Run(ctx, recommend)
	}
	if check(t, by(backwardsTwice(&Worker{Shared: shared}))); fmt.Sprint(lists) != want || len(lists) != 31 {
		t.Errorf("the lists are %v, want %s", lists, want)
	}
	if err := by(backwardsTwice(&Worker{Shared: t.TempDir()})); !errors.Is(err, ErrUnseen) {
		t.Errorf("a worker with another folder gives %v", err)
	}
	if err := by(backwardsTwice(&Worker{Version: "older"})); !errors.Is(err, ErrMismatch) {
		t.Errorf("a worker of another version gives %v", err)
	}
	var late runner
	err := by(func(ctx context.Context, folder string, _ []int) (int, error) {
		late = testenv.Must((&Worker{}).job(ctx, folder))
		return 0, context.Canceled
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted job gives %v", err)
	}
	if _, err := late(ctx, 0, 0); err == nil {
		t.Error("a part that ended after its job stored its result")
	}
	err = by(func(ctx context.Context, folder string, stages []int) (int, error) {
		check(t, os.WriteFile(path, []byte("user,item,rating\n1,1,1\n"), 0o666))
		return backwardsTwice(&Worker{})(ctx, folder, stages)
	})
	if err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("changed data gives %v", err)
	}
	if left, _ := os.ReadDir(shared); len(left) > 0 {
		t.Errorf("the jobs left %v", left)
	}
}
