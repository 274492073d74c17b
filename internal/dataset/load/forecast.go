package load

import (
	"errors"
	"fmt"
	"math"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/table"
)

// A forecast tells from a file's first rows whether all will fit in memory, and
// again as it goes, since the rest may differ.
type forecast struct {
	name, remedy string
	// held is what a row takes once it is read, and peak the most on the way to its place, in bytes.
	held, peak float64
	// rows counts those so far, and checked those at the last look.
	rows, checked int
}

func (f *forecast) add(rows int, done float64) error {
	// Ids grow longer down a sorted file, so its start promises too many rows.
	const between, doubt = 1 << 20, 0.25
	if f.rows += rows; f.rows > table.MaxRows {
		return fmt.Errorf("%s has more than the limit of %d rows", f.name, table.MaxRows)
	} else if f.rows < f.checked+min(f.checked, between) {
		return nil
	}
	all, least := float64(f.rows), float64(f.rows)
	if f.checked = f.rows; done > 0 && done < 1 {
		all /= done
		least = max(least, all*(1-doubt*(1-done)))
	}
	held := f.held * float64(f.rows)
	err := memory.Check(f.peak*least-held, "reading "+f.name, f.remedy)
	if shortage, ok := errors.AsType[*memory.Shortage](err); ok {
		if shortage.Need, shortage.Free = f.peak*all, shortage.Free+held; done > 0 {
			shortage.Work += fmt.Sprintf(", with about %.0f million rows,", math.Ceil(all/1e6))
		} else {
			shortage.Work += " this far"
		}
	}
	return err
}

// keeper holds the batches of a file in r.
func (r *records) keeper(name string) keeper {
	// At the peak a row has its columns, with the user in 2 bytes, and a second copy of the widest.
	f := forecast{name: name, remedy: "give a sample of the users", held: 8, peak: 10}
	if r.valued {
		f.held, f.peak = f.held+4, f.peak+4
	}
	if r.timed {
		f.held, f.peak, f.remedy = f.held+8, f.peak+12, "split it beforehand, and leave out the times; "+f.remedy
	}
	return func(b batch, done float64) error {
		r.batches = append(r.batches, b)
		return f.add(len(b.User), done)
	}
}
