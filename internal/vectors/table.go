package vectors

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/table"
)

// layout says where a table's rows hold an id and a vector.
type layout struct {
	*table.Table
	id int
	// numbers lists the columns of the vector. If listed, there is one, whose
	// cells are lists such as "[0.1, 0.2]".
	numbers []int
	listed  bool
	// size and indices are the columns that Spark fills for a sparse vector, or -1.
	size, indices int
	dim           int
}

func (f File) openTable() (*table.Table, error) {
	return table.Open(table.Path(f.Path), table.Options{
		Encoding: f.Encoding, SkipTotal: true, Indexed: true,
		IsHeader: func(cells []string) bool { return load.IDColumn(cells, f.Kind) >= 0 },
	})
}

// expectedRows returns at least the number of t's rows, or 0. A large file that does
// not state it is read once more, since a table that grew would be held twice.
func (f File) expectedRows(ctx context.Context, t *table.Table, idColumn int) (rows int) {
	const small = 8 << 20
	info, err := os.Stat(f.Path)
	if err != nil || !info.IsDir() && (!info.Mode().IsRegular() || info.Size() < small) {
		return 0
	} else if !info.IsDir() && t.Rows > 0 {
		return t.Rows
	}
	again, err := f.openTable()
	if err != nil {
		return 0
	}
	defer again.Close()
	if !t.Recognised && !t.Named {
		again.Headerless()
	}
	again.Use(0, idColumn)
	// A fault in the file is left for the reading to report.
	_ = table.Scan(ctx, again, func(_ int, block *table.Rows) (n int, _ error) {
		for block.Next() {
			n++
		}
		return n, nil
	}, func(n int) error {
		rows += n
		return nil
	})
	return rows
}

func (f File) scanTable(ctx context.Context, visit func(Block) error) error {
	t, err := f.openTable()
	if err != nil {
		return err
	}
	defer t.Close()
	l, err := f.layoutOf(t)
	if err == nil && f.expect != nil {
		err = f.expect(f.expectedRows(ctx, t, l.id), l.dim)
	}
	if err != nil {
		return err
	}
	t.Use(append([]int{0, l.id, l.size, l.indices}, l.numbers...)...)
	err = table.Scan(ctx, t, func(_ int, rows *table.Rows) (b Block, err error) {
		b.Vectors = kernel.Matrix{Cols: l.dim}
		for err == nil && rows.Next() {
			err = l.parse(rows, &b)
		}
		return b, err
	}, func(b Block) error {
		if b.Vectors.Rows == 0 {
			return nil
		}
		return visit(b)
	})
	for _, note := range t.Notes {
		f.warnf("%s", note)
	}
	if err == nil && t.Total {
		return fmt.Errorf("%s ends in what seems a row of totals; remove it, or if it is a %s, move it up", f.Path, f.Kind)
	}
	return err
}

func (f File) layoutOf(t *table.Table) (layout, error) {
	if !t.Recognised && !t.Named && !isHeader(t.Header) {
		t.Headerless()
	}
	l := layout{Table: t, id: load.IDColumn(t.Header, f.Kind), size: -1, indices: -1}
	if len(t.Sample) == 0 {
		return l, f.noVectors()
	} else if l.id < 0 {
		l.id = guessIDs(t)
		f.warnf("%s has no column named %s, so column %d was taken for the ids. To change that, add a header with such a name.", f.Path, f.Kind, l.id+1)
	}
	var lists []int
	var others []string
	for column, name := range t.Header {
		// Neither pandas' row numbers nor names and remarks are part of a vector.
		if column == l.id || column < l.id && !t.Recognised || t.Recognised && load.IsIndex(name) || (t.Recognised || t.Named) && isText(t.Sample, column) {
			continue
		}
		if l.numbers = append(l.numbers, column); t.IsList(column) || isList(cell(t.Sample[0], column)) {
			lists = append(lists, column)
		} else {
			others = append(others, name)
		}
	}
	if len(l.numbers) == 0 || len(t.Sample[0]) <= l.numbers[0] {
		return l, f.noVectors()
	} else if !t.Recognised && slices.ContainsFunc(t.Sample, func(row []string) bool { return isFraction(cell(row, l.id)) }) {
		return l, fmt.Errorf("%s has fractions in its first column, where the ids belong; add a column named %s", f.Path, f.Kind)
	} else if l.dim = len(l.numbers); lists == nil {
		l.orderByName()
		return l, f.checkDim(l.dim)
	}
	if err := l.chooseList(lists); err != nil {
		return l, err
	}
	vector := strings.TrimSuffix(t.Header[l.numbers[0]], "values")
	if others = slices.DeleteFunc(others, func(name string) bool { return l.size >= 0 && strings.HasPrefix(name, vector) || name == vector+"type" }); len(others) > 0 {
		f.warnf("%s: the vectors are the lists in column %d, so %s was left out.", f.Path, l.numbers[0]+1, table.List(others, 5))
	}
	return l, f.checkDim(l.dim)
}

// orderByName puts columns such as v0, v1, v10, v2 in the order of their numbers,
// so that a file whose columns were sorted as text agrees with one whose were not.
func (l layout) orderByName() {
	places := map[int]int{}
	prefix := strings.TrimRight(l.Header[l.numbers[0]], "0123456789")
	for _, column := range l.numbers {
		digits, ok := strings.CutPrefix(l.Header[column], prefix)
		place, err := strconv.Atoi(digits)
		if places[column] = place; !ok || err != nil {
			return
		}
	}
	slices.SortStableFunc(l.numbers, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
}

func (f File) noVectors() error {
	return fmt.Errorf("%s has no vectors; each row needs an id and then numbers", f.Path)
}

func cell(row []string, column int) string {
	if column < 0 || column >= len(row) {
		return ""
	}
	return row[column]
}

// guessIDs takes the first column, unless it only counts the rows and the next could be ids.
func guessIDs(t *table.Table) int {
	if len(t.Header) < 3 || t.Header[0] != "" || t.Header[1] == "" || table.IsNumber(t.Header[1]) || t.IsList(1) {
		return 0
	}
	seen := map[string]bool{}
	for i, row := range t.Sample {
		id := cell(row, 1)
		if row[0] != strconv.Itoa(i) || seen[id] || isFraction(id) || isList(id) {
			return 0
		}
		seen[id] = true
	}
	return 1
}

// isList reports whether a cell is a list of numbers, be it of one.
func isList(cell string) bool {
	members := table.Members([]byte(cell))
	return len(members) > 0 && table.IsNumber(string(members[0])) && !table.IsNumber(cell)
}

// chooseList takes the values of Spark's vector struct, or else the only list of
// numbers, or the only one with fractions.
func (l *layout) chooseList(lists []int) error {
	for _, column := range lists {
		if name, ok := strings.CutSuffix(l.Header[column], ".values"); ok && slices.Contains(l.Header, name+".type") {
			l.size, l.indices = slices.Index(l.Header, name+".size"), slices.Index(l.Header, name+".indices")
		}
	}
	lists = slices.DeleteFunc(lists, func(column int) bool { return column == l.indices })
	fractional := slices.DeleteFunc(slices.Clone(lists), func(column int) bool {
		return !slices.ContainsFunc(l.Sample, func(row []string) bool { return strings.Contains(cell(row, column), ".") })
	})
	if len(lists) > 1 && len(fractional) != 1 {
		return fmt.Errorf("%s: the lists in %s and %s could each be the vectors; keep one", l.Name, table.Quote(l.Header[lists[0]]), table.Quote(l.Header[lists[1]]))
	} else if len(lists) > 1 {
		lists = fractional
	}
	l.numbers, l.listed = lists, true
	if l.dim, _ = strconv.Atoi(cell(l.Sample[0], l.size)); l.dim <= 0 {
		l.dim = max(1, len(table.Members([]byte(cell(l.Sample[0], lists[0])))))
	}
	return nil
}

// isText reports whether a column has words, and no number or list of numbers.
func isText(sample [][]string, column int) (words bool) {
	for _, row := range sample {
		if column >= len(row) || table.IsMissing(row[column]) {
			continue
		}
		if first := table.Members([]byte(row[column])); len(first) > 0 && table.IsNumber(string(first[0])) {
			return false
		}
		words = true
	}
	return words
}

// isHeader reports whether a first row names the columns, be it only as pandas
// does, by counting them.
func isHeader(row []string) bool {
	counts := len(row) > 2 || !table.IsNumber(row[0])
	for i, cell := range row[1:] {
		if parts := table.Members([]byte(cell)); len(parts) > 0 && !table.IsNumber(string(parts[0])) && !table.IsMissing(cell) {
			return true
		}
		counts = counts && cell == strconv.Itoa(i)
	}
	return counts || row[0] == ""
}

func isFraction(cell string) bool {
	number, err := strconv.ParseFloat(cell, 64)
	return err == nil && strings.Contains(cell, ".") && number != float64(int64(number))
}

// parse adds the current row to b.
func (l layout) parse(row *table.Rows, b *Block) error {
	id := row.Cell(l.id)
	if len(id) == 0 {
		return row.Errorf("the row has no id; fill it in or remove the row")
	}
	first := len(b.Vectors.Data)
	data, err := l.appendNumbers(row, b.Vectors.Data)
	if at := slices.IndexFunc(data[first:], func(number float32) bool { return !Usable(number) }); at >= 0 {
		data, err = data[:first+at], unusable(data[first+at])
	}
	if err != nil {
		return row.Errorf("at place %d of the vector of %s, %w", len(data)-first+1, table.Quote(id), err)
	}
	length := len(data) - first
	if l.size >= 0 && l.indices >= 0 && len(row.Cell(l.size)) > 0 {
		if length, _ = strconv.Atoi(string(row.Cell(l.size))); length == l.dim {
			data, err = l.scatter(row, data[:first], slices.Clone(data[first:]))
		}
	}
	if length != l.dim {
		return row.Errorf("the vector has %d numbers and the first has %d; give all the same length", length, l.dim)
	}
	b.IDs, b.Vectors.Data, b.Vectors.Rows = append(b.IDs, string(id)), data, b.Vectors.Rows+1
	return err
}

// appendNumbers stops before a number that is at fault.
func (l layout) appendNumbers(row *table.Rows, data []float32) ([]float32, error) {
	if l.listed {
		return row.Float32s(l.numbers[0], data)
	}
	for _, column := range l.numbers {
		if number, ok := row.Number(column); ok {
			data = append(data, float32(number))
			continue
		}
		number, err := l.Numbers.Float32(row.Cell(column))
		if err != nil {
			return data, err
		}
		data = append(data, number)
	}
	return data, nil
}

// scatter appends a sparse vector in full.
func (l layout) scatter(row *table.Rows, data, values []float32) ([]float32, error) {
	first := len(data)
	data = append(data, make([]float32, l.dim)...)
	indices, err := row.Float32s(l.indices, nil)
	if err != nil || len(indices) != len(values) || slices.ContainsFunc(indices, func(i float32) bool { return i < 0 || i >= float32(l.dim) }) {
		return data, row.Errorf("the indices of the sparse vector do not fit its values and its size")
	}
	for at, i := range indices {
		data[first+int(i)] = values[at]
	}
	return data, nil
}
