package evenhand_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand"
	"github.com/evenhand-go/evenhand/internal/testenv"
	"github.com/evenhand-go/evenhand/internal/testenv/testcluster"
)

// writeShop has rows in no order and in several files, with repeats and times. A
// shop with more users and items holds those of a smaller one.
func writeShop(t *testing.T, users, items, rows int) string {
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(uint64(users), 1))
	write := func(name, header string, n int, row func(int) string) {
		text := []string{header}
		for at := range n {
			text = append(text, row(at))
		}
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o777)
		if err := os.WriteFile(path, []byte(strings.Join(text, "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for part := range 3 {
		write(fmt.Sprintf("ratings/part-%d.csv", part), "user,item,rating,timestamp", rows/3, func(int) string {
			return fmt.Sprintf("u%d,%d,%d,%d", rng.IntN(users), rng.IntN(1+rng.IntN(items)), 1+rng.IntN(5), 1_000_000_000+rng.IntN(1e6))
		})
	}
	write("users.csv", "user,gender", users, func(u int) string { return fmt.Sprintf("u%d,%c", u, "FM"[u%2]) })
	write("items.csv", "item,seller", items, func(i int) string { return fmt.Sprint(i, ",s", 3*i/items) })
	write("stock.txt", "item", items/2, func(i int) string { return fmt.Sprint(2 * i) })
	return dir
}

func TestAClusterGivesTheSameBytes(t *testing.T) {
	dir, small, later, crowd := t.TempDir(), writeShop(t, 400, 40, 6000), writeShop(t, 500, 45, 1500), writeShop(t, 54_000, 40, 210_000)
	in := func(name string) string { return filepath.Join(dir, name) }
	out := in("out.csv")
	read := func(ctx context.Context, path string, o evenhand.DataOptions) *evenhand.Dataset {
		return testenv.Must(evenhand.LoadDataset(ctx, path, o))
	}
	d := read(t.Context(), small, evenhand.DataOptions{SplitBy: "time"})
	base := testenv.Must(evenhand.Train(t.Context(), d, evenhand.TrainOptions{Dim: 4}))
	m := testenv.Must(evenhand.Repair(t.Context(), base, d, evenhand.RepairOptions{Protect: []string{"gender"}}))
	users, items := evenhand.UserFiles{UserVectors: in("u.csv")}, evenhand.ItemFiles{ItemVectors: in("i.csv")}
	testenv.Must(base.Export(t.Context(), evenhand.ExportOptions{UserVectors: users.UserVectors, ItemVectors: items.ItemVectors}))
	imported := testenv.Must(evenhand.Import(t.Context(), evenhand.ImportOptions{UserFiles: users, ItemFiles: items}))

	list := func(m *evenhand.Model, o evenhand.RecommenderOptions) func(context.Context) error {
		return func(ctx context.Context) error {
			return testenv.Must(m.Lists(ctx, read(ctx, later, evenhand.DataOptions{}), o)).Save(ctx, out)
		}
	}
	save := func(ctx context.Context, r *evenhand.Reranking) error {
		if err := r.Save(ctx, out, ""); err != nil {
			return err
		}
		return os.WriteFile(out, append(testenv.Must(os.ReadFile(out)), testenv.Must(r.MarshalJSON())...), 0o666)
	}
	rerank := func(m *evenhand.Model, data string, o evenhand.RerankOptions) func(context.Context) error {
		o.Balance, o.K, o.BestEffort = "seller", 3, true
		return func(ctx context.Context) error {
			return save(ctx, testenv.Must(m.Rerank(ctx, read(ctx, data, evenhand.DataOptions{}), o)))
		}
	}
	for name, call := range map[string]func(context.Context) error{
		"lists":               list(m, evenhand.RecommenderOptions{K: 3, Available: filepath.Join(later, "stock.txt")}),
		"lists of some users": list(imported, evenhand.RecommenderOptions{K: 3}),
		"rerank many":         rerank(m, crowd, evenhand.RerankOptions{ListLimits: evenhand.ListLimits{Floor: new(0.9)}}),
		"rerank some users":   rerank(imported, later, evenhand.RerankOptions{}),
		"rerank protected":    rerank(base, small, evenhand.RerankOptions{Protect: []string{"gender"}}),
		"rerank candidates": func(ctx context.Context) error {
			c := testenv.Must(evenhand.LoadCandidates(ctx, filepath.Join(small, "ratings"), evenhand.CandidateOptions{}))
			return save(ctx, testenv.Must(evenhand.Rerank(ctx, c, read(ctx, later, evenhand.DataOptions{}), evenhand.RerankOptions{Balance: "seller", K: 3, BestEffort: true})))
		},
		"apply to data": func(ctx context.Context) error {
			_, err := m.Apply(ctx, out, evenhand.ApplyOptions{Data: read(ctx, later, evenhand.DataOptions{}), Refit: true})
			return err
		},
		"apply to vectors": func(ctx context.Context) error {
			_, err := m.Apply(ctx, out, evenhand.ApplyOptions{UserFiles: users})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := func(ctx context.Context) (text string) {
				if err := call(evenhand.WithObserver(ctx, evenhand.Observer{Warn: func(message string) { text += message + "\n" }})); err != nil {
					t.Fatal(err)
				}
				return text + string(testenv.Must(os.ReadFile(out)))
			}
			if got, want := result(testcluster.Context(t, 5)), result(t.Context()); got != want || len(want) < 5000 {
				t.Errorf("the cluster gives\n%.900s\nand one machine\n%.900s", got, want)
			}
		})
	}
}
