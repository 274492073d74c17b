package table

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/parallel"
)

func TestScanRunsAheadOfASlowBlockAndKeepsTheOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	row := "a," + strings.Repeat("b", 1000) + "\n"
	if err := os.WriteFile(path, []byte("user,item\n"+strings.Repeat(row, 6*blockBytes/len(row))), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, fault := range []error{nil, errors.New("the first block's fault")} {
		file, err := Open(Path(path), userHeader)
		if err != nil {
			t.Fatal(err)
		}
		var lines []int
		later := make(chan struct{}, 10)
		err = Scan(parallel.WithThreads(t.Context(), 2), file, func(_ int, r *Rows) (int, error) {
			if !r.Next() {
				return 1 << 30, nil
			} else if r.Line > 2 {
				later <- struct{}{}
				return r.Line, nil
			}
			<-later
			<-later
			return r.Line, fault
		}, func(line int) error {
			lines = append(lines, line)
			return nil
		})
		file.Close()
		if !errors.Is(err, fault) || !slices.IsSorted(lines) || fault == nil && len(lines) < 6 || fault != nil && lines != nil {
			t.Errorf("with the fault %v, got blocks at the lines %v and the error %v", fault, lines, err)
		}
	}
}
