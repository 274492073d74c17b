package load

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/table"
)

// A float holds every whole number only up to these.
const (
	doubleLimit = 1 << 53
	singleLimit = 1 << 24
	// sheetDigits is how many a spreadsheet keeps.
	sheetDigits = 15
)

var scientific = regexp.MustCompile(`^[1-9](?:[.,](\d+))?[eE]\+?(\d\d?)$`)

// Rounded returns a warning if long ids look as a float leaves them, in whatever
// format they came, and otherwise "". single says that the file holds them as float32.
func Rounded(file, kind string, ids *dataset.IDs, single bool) string {
	var example string
	asDouble, asSheet := true, true
	for i := range ids.Len() {
		id := ids.At(i)
		if len(id) < 4 || id[0] < '1' || id[0] > '9' || len(id) < 8 && !strings.Contains(id, "+") {
			continue
		}
		digits := strings.TrimSuffix(id, ".0")
		number, err := strconv.ParseFloat(strings.Replace(id, ",", ".", 1), 64)
		switch {
		case err != nil:
		case single && number >= singleLimit, strings.Contains(id, "+") && isShortened(id, number):
			return roundedNote(file, kind, id)
		case number >= math.Pow10(sheetDigits) && strings.Trim(digits, "0123456789") == "":
			example = id
			asSheet = asSheet && len(strings.TrimRight(digits, "0")) <= sheetDigits
			asDouble = asDouble && (number < doubleLimit || digits == strconv.FormatFloat(number, 'f', 0, 64) || digits == strconv.FormatFloat(number, 'f', -1, 64))
			if !asSheet && !asDouble {
				return ""
			}
		}
	}
	// The ids are in order, so the last is the largest.
	if number, _ := strconv.ParseFloat(example, 64); example == "" || !asSheet && number < doubleLimit {
		return ""
	}
	return roundedNote(file, kind, example)
}

// isShortened reports whether id is a long number in scientific notation that lacks digits.
func isShortened(id string, number float64) bool {
	match := scientific.FindStringSubmatch(id)
	// R writes 100000 as 1e+05, with nothing lost.
	return match != nil && (number >= doubleLimit || strings.Contains(id, "E") && match[1] != "" && len(match[1]) <= 5)
}

func roundedNote(file, kind, id string) string {
	return fmt.Sprintf("%s has %s ids like %s, which a spreadsheet or a column of floats may have rounded into one another; export the column as text.", file, kind, table.Quote(id))
}

// RoundedHint adds to a message about an id that is there twice, if rounding may be the cause.
func RoundedHint(id string) string {
	if Rounded("", "", dataset.NewIDs([]string{id}), false) == "" {
		return ""
	}
	return ". An id this long may have been rounded by a spreadsheet or a column of floats; export the column as text"
}
