package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestSharesHoldEachRowOnce(t *testing.T) {
	type pair struct {
		User string `parquet:"user"`
		Item string `parquet:"item"`
	}
	var (
		pairs  []pair
		want   []string
		groups bytes.Buffer
	)
	// A line break in quotes can fall on the edge of a share.
	text, item, parts := bytes.NewBufferString("user,item\n"), strings.Repeat("a line\n", 150)+"end", map[string]string{}
	for text.Len() < 5*blockBytes {
		user := fmt.Sprint("u", len(want))
		want, pairs = append(want, user), append(pairs, pair{user, "i"})
		fmt.Fprintf(text, "%s,\"%s\"\n", user, item)
	}
	for users := range slices.Chunk(want, 1+len(want)/5) {
		parts[fmt.Sprintf("part-%d.csv", len(parts))] = "user,item\n" + strings.Join(users, ",i\n") + ",i\n"
	}
	if err := parquet.Write(&groups, pairs, parquet.MaxRowsPerRowGroup(int64(len(pairs)/5))); err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]File{
		"text": inMemory("rows.csv", text.Bytes()), "Parquet": inMemory("rows.parquet", groups.Bytes()), "a folder": folderOf(parts),
	} {
		for _, count := range []int{2, 3, 5} {
			var got []string
			for index := range count {
				table, err := Open(file, userHeader)
				if err != nil || table.Shares() < count {
					t.Fatalf("%s can't be read in %d shares: %v", name, count, err)
				}
				table.Keep(Share{index, count})
				before := len(got)
				err = table.Each(t.Context(), func(r *Rows) error {
					got = append(got, string(r.Cell(0)))
					return nil
				})
				if table.Close(); err != nil || len(got)-before > 2*len(want)/count {
					t.Fatalf("%s: share %d of %d has %d of %d rows, and the error %v", name, index, count, len(got)-before, len(want), err)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s in %d shares has %d rows, or another order; want %d", name, count, len(got), len(want))
			}
		}
	}
}
