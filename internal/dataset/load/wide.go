package load

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/table"
)

// wideTable has a row per user and a column per item.
type wideTable struct {
	idTable
	items []int
	// chosen says that the options named the items.
	chosen bool
}

func openWide(file table.File, s *settings) (*wideTable, error) {
	users := s.userRole().orPlainID()
	first, _, _ := strings.Cut(s.UserCol, "+")
	isHeader := func(cells []string) bool {
		return users.in(cells) || first != s.UserCol && slices.Contains(cells, first)
	}
	t, err := openTable(file, table.Options{Encoding: s.Encoding, IsHeader: isHeader, SkipTotal: true, Indexed: true})
	if err != nil {
		return nil, err
	}
	w := &wideTable{idTable: idTable{Table: t, kind: "user"}}
	if err := w.plan(s); err != nil {
		t.Close()
		return nil, err
	}
	return w, nil
}

// lacksHeader reports whether the first row holds answers like those below it, and not the names of items.
func lacksHeader(t *table.Table) bool {
	if t.Recognised || t.Named || len(t.Header) < 2 {
		return false
	}
	below := map[string]bool{}
	for _, row := range t.Sample {
		for _, cell := range row[1:] {
			below[cell] = true
		}
	}
	isName := func(cell string) bool { return !below[cell] && !table.IsNumber(cell) && !table.IsMissing(cell) }
	isNew := func(cell string) bool { return !below[cell] }
	names := t.Header[1:]
	return !slices.ContainsFunc(names, isName) &&
		(!isDistinct(names) || slices.ContainsFunc(names, table.IsMissing) || len(names) < 5 && !slices.ContainsFunc(names, isNew) && t.Header[0] != "")
}

func (w *wideTable) plan(s *settings) error {
	if lacksHeader(w.Table) {
		numbers := make([]string, len(w.Header))
		for i := range numbers {
			numbers[i] = strconv.Itoa(i + 1)
		}
		w.Headerless(numbers...)
		w.Notes = append(w.Notes, w.Name+" has no header, so its items are named by the numbers of their columns. {{item-cols}} chooses among them.")
	}
	isItem, err := w.chooseItems(s)
	if err != nil {
		return err
	}
	if err := w.findIDs(s, isItem); err != nil {
		return err
	}
	columns, err := columnsBeside(w.Table, w.idColumns...)
	if err != nil {
		return err
	}
	for column, name := range w.Header {
		if column > 0 && name == "" && !w.chosen && !slices.Contains(w.idColumns, column) && slices.ContainsFunc(sampleColumn(w.Table, column), table.IsNumber) {
			return fmt.Errorf("%s: column %d has no name; name its item, or choose the items with {{item-cols}}", w.Name, column+1)
		}
	}
	if len(w.idColumns) > 1 { // The school in school+student is an attribute too.
		w.attributes = slices.Clone(w.idColumns[:len(w.idColumns)-1])
	}
	for _, column := range columns {
		if (isItem[column] || !w.chosen) && !s.Sampling.names(w.Header[column]) {
			w.items = append(w.items, column)
		} else {
			w.attributes = append(w.attributes, column)
		}
	}
	return nil
}

// chooseItems marks the columns that the options name as items, or else those in the key.
func (w *wideTable) chooseItems(s *settings) ([]bool, error) {
	isItem := make([]bool, len(w.Header))
	patterns := strings.FieldsFunc(strings.Join(s.ItemCols, ","), func(c rune) bool { return c == ',' })
	if w.chosen = len(patterns) > 0 || s.key != nil; len(patterns) == 0 && s.key != nil {
		for column, name := range w.Header {
			_, isItem[column] = s.key.items[itemKey(name)]
		}
		if !slices.Contains(isItem, true) {
			return nil, fmt.Errorf("no item of %s is a column of %s; its columns are %s", s.key.path, w.Name, table.List(w.Header, 20))
		}
	}
	for _, pattern := range patterns {
		columns := columnsMatching(w.Header, strings.TrimSpace(pattern))
		if columns == nil {
			return nil, fmt.Errorf("{{item-cols}} %s matches no column of %s; its columns are %s", table.Quote(pattern), w.Name, table.List(w.Header, 20))
		}
		for _, column := range columns {
			isItem[column] = true
		}
	}
	return isItem, nil
}

// columnsMatching returns the columns that a name or a pattern such as CS* fits,
// or those from first:last, each a name or a number.
func columnsMatching(header []string, pattern string) (columns []int) {
	for column, name := range header {
		if matchesColumn(pattern, name) {
			columns = append(columns, column)
		}
	}
	first, last, isRange := strings.Cut(pattern, ":")
	if columns != nil || !isRange {
		return columns
	}
	place := func(end string) int {
		end = strings.TrimSpace(end)
		if i := slices.IndexFunc(header, func(name string) bool { return name != "" && strings.EqualFold(name, end) }); i >= 0 {
			return i
		}
		n, _ := strconv.Atoi(end)
		return n - 1
	}
	for column, end := place(first), place(last); column >= 0 && column <= end && end < len(header); column++ {
		columns = append(columns, column)
	}
	return columns
}

// findIDs takes the columns that a name settles. Failing that, it takes a first
// column whose values differ, or else numbers the rows.
func (w *wideTable) findIDs(s *settings, isItem []bool) error {
	users := s.userRole()
	names := strings.Split(s.UserCol, "+")
	if s.UserCol == "" {
		users = users.orPlainID()
	} else if slices.Contains(w.Header, s.UserCol) {
		names = []string{s.UserCol}
	}
	for _, name := range names {
		users.chosen = strings.TrimSpace(name)
		if column, err := users.find(w.Table); err != nil {
			return err
		} else if column >= 0 {
			w.idColumns = append(w.idColumns, column)
		}
	}
	mayBeIDs := func(column int) bool {
		cells := sampleColumn(w.Table, column)
		return !isItem[column] && !s.Sampling.names(w.Header[column]) && isDistinct(cells) && !slices.ContainsFunc(cells, table.IsMissing) &&
			(IsIndex(w.Header[column]) || slices.ContainsFunc(cells, func(cell string) bool { return cell != "0" && cell != "1" }))
	}
	switch {
	case w.idColumns != nil:
		return nil
	case hasRowNumbers(w.Table) && mayBeIDs(1):
		w.idColumns = []int{1}
	case IsIndex(w.Header[0]) && slices.ContainsFunc(sampleColumn(w.Table, 0), func(cell string) bool { return cell != "" }):
		w.idColumns = []int{0} // Row names need no remark.
		return nil
	case mayBeIDs(0):
		w.idColumns = []int{0}
	default:
		w.guess = w.Name + " has no column of user ids, so its rows were numbered from 1. If one holds ids, name it with {{user-col}}."
		return nil
	}
	w.guess = fmt.Sprintf("%s: %s was taken for the user ids, since its values differ. {{user-col}} names another column.", w.Name, nameOf(w.Table, w.idColumns[0]))
	return nil
}

// wideReader gathers the responses of a wideTable.
type wideReader struct {
	*wideTable
	*gatherer
	keep keeper
	// readers and names have each item's.
	readers []*values
	names   [][]byte
	// rows has the first row of each id.
	rows map[string]wideRow
}

type wideRow struct {
	line int
	hash uint64
}

func readWide(ctx context.Context, file table.File, s *settings, again bool) (*source, error) {
	t, err := openWide(file, s)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	out := &source{feedback: s.feedbackOf(t.Name), records: records{valued: true}}
	gatherers, finish := out.gatherers(1)
	r := wideReader{wideTable: t, gatherer: gatherers[0], keep: out.keeper(t.Name), rows: map[string]wideRow{}}
	shared := newValues(s, out.feedback, "", t.Numbers)
	for i, column := range t.items {
		r.readers, r.names = append(r.readers, shared), append(r.names, []byte(t.Header[column]))
		if book, right := t.Codebook(column), s.key.of(t.Header[column]); book != nil || right != nil {
			r.readers[i] = shared.with(book, right)
		}
	}
	var reopen func() (*idTable, error)
	if again {
		reopen = func() (*idTable, error) {
			t, err := openWide(file, s)
			if err != nil {
				return nil, err
			}
			return &t.idTable, nil
		}
	}
	attributes, err := t.read(ctx, s, t.items, reopen, r.gather)
	if err != nil {
		return nil, err
	}
	out.batches = append(out.batches, r.take())
	// Blank cells are how wide data is written, not a loss.
	out.blanks, r.Outcomes[blank] = r.Outcomes[blank], 0
	for _, reader := range r.readers {
		out.WrongAnswers = append(out.WrongAnswers, reader.wrongAnswers()...)
	}
	if out.file, out.notes = t.describe(attributes); len(t.attributes) > 0 {
		out.attributes = attributes
	}
	return out, finish(ctx)
}

func (r *wideReader) gather(id []byte, row *table.Rows) error {
	var hash uint64
	for i, column := range r.wideTable.items {
		p := r.readers[i].read(row, column)
		if p.err != nil && r.chosen {
			return row.Errorf("column %s: %w", table.Quote(r.Header[column]), p.err)
		} else if p.err != nil {
			return row.Errorf("column %s: %w. If the column is not an item, name those that are with {{item-cols}}", table.Quote(r.Header[column]), p.err)
		}
		if r.Outcomes[p.outcome]++; p.outcome > omitted {
			continue
		}
		r.users.Add(id)
		r.gatherer.items.Add(r.names[i])
		r.value = append(r.value, p.value)
		hash = random.Mix(hash + uint64(i)<<32 + uint64(math.Float32bits(p.value)) + 1)
	}
	// A row that is there twice, as when a file was appended to itself, is one student.
	if first, twice := r.rows[string(id)]; !twice {
		r.rows[string(id)] = wideRow{row.Line, hash}
	} else if first.hash != hash {
		return row.Errorf("the id %s was already in row %d, with other values, and in wide data a row is one user. If ids repeat across schools, name both columns, as in {{user-col}} school+student%s",
			table.Quote(id), first.line, RoundedHint(string(id)))
	}
	if r.isFull() {
		return r.keep(r.take(), row.Done)
	}
	return nil
}
