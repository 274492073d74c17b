package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Numbers reads numbers as one table spells them.
type Numbers struct {
	// Comma says that "1,234" is a little over one, and NoPoint that "1.234"
	// may be over a thousand.
	Comma, NoPoint bool
	// Group is the mark that the table is known to put between thousands, or 0.
	Group byte
}

var (
	// thousands matches what may be a whole number with one mark in it.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	fraction  = regexp.MustCompile(`^[-+]?\d*[.,]\d+([eE][-+]?\d+)?$`)
	grouped   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:,\d{3})+(?:\.\d+)?|(?:[ '’\x{a0}\x{202f}]\d{3})+(?:[.,]\d+)?|(?:\.\d{3})+(?:,\d+)?)$`)
)

// numbersOf looks for numbers that can be read in only one way.
func numbersOf(rows [][]string, separator string) Numbers {
	var comma, point, commaGroups, pointGroups bool
	for _, row := range rows {
		for _, cell := range row {
			if !strings.ContainsAny(cell, ".,") || thousands.MatchString(cell) {
				continue
			}
			last := cell[strings.LastIndexAny(cell, ".,")]
			switch {
			case fraction.MatchString(cell):
				comma, point = comma || last == ',', point || last == '.'
			case grouped.MatchString(cell):
				mark := groupMark(cell)
				commaGroups, pointGroups = commaGroups || mark == ',', pointGroups || mark == '.'
				comma, point = comma || mark == '.' || last == ',' && mark != ',', point || mark == ',' || last == '.' && mark != '.'
			}
		}
	}
	n := Numbers{Comma: comma || separator == ";" && !point, NoPoint: comma && !point}
	if commaGroups && !comma {
		n.Group = ','
	} else if pointGroups && !point {
		n.Group = '.'
	}
	return n
}

// groupMark returns what stands between the thousands of a grouped number.
func groupMark(text string) rune {
	mark, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "+-0123456789"))
	return mark
}

// IsNumber reports whether cell is a finite number in some spelling.
func IsNumber(cell string) bool {
	_, err := Numbers{Comma: true}.Parse([]byte(cell))
	return err == nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// Parse returns the finite number in cell.
func (n Numbers) Parse(cell []byte) (float64, error) {
	digits, negative := cell, len(cell) > 0 && cell[0] == '-'
	if negative {
		digits = cell[1:]
	}
	var whole uint64
	mark := -1
	for i, c := range digits {
		switch {
		case c-'0' <= 9:
			whole = whole*10 + uint64(c-'0')
		case mark < 0 && (c == '.' && !n.NoPoint || c == ',' && n.Comma):
			mark = i
		default:
			return n.parseRare(string(cell))
		}
	}
	// Up to 2⁵³ both operands are exact, so the quotient is rounded correctly.
	if len(digits) == 0 || len(digits) > 19 || whole > 1<<53 || len(digits) == 1 && mark == 0 {
		return n.parseRare(string(cell))
	}
	value := float64(whole)
	if mark >= 0 {
		value /= powersOfTen[len(digits)-1-mark]
	}
	if negative {
		value = -value
	}
	return value, nil
}

func (n Numbers) parseRare(cell string) (float64, error) {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil || n.NoPoint {
		text := strings.ReplaceAll(width.Fold.String(cell), "−", "-")
		if n.Group != 0 && thousands.MatchString(text) {
			text = strings.ReplaceAll(text, string(n.Group), "")
		}
		if thousands.MatchString(text) && (n.NoPoint && strings.Contains(text, ".") || !n.Comma && strings.Contains(text, ",")) {
			return 0, fmt.Errorf("%s may be a fraction or a number of thousands; save numbers without a thousands separator", Quote(cell))
		}
		value, err = strconv.ParseFloat(withPoint(text), 64)
	}
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange), strings.ContainsAny(cell, "xX_"): // Go also reads 0x1p2.
		return 0, fmt.Errorf("%s is not a number", Quote(cell))
	case math.IsNaN(value) || math.IsInf(value, 0):
		return 0, fmt.Errorf("%s is not a finite number", Quote(cell))
	}
	return value, nil
}

// withPoint drops thousands separators and makes the decimal mark a point.
func withPoint(text string) string {
	if grouped.MatchString(text) && !thousands.MatchString(text) {
		text = strings.ReplaceAll(text, string(groupMark(text)), "")
	}
	return strings.Replace(text, ",", ".", 1)
}

// Float32 is Parse for a number that must fit a float32.
func (n Numbers) Float32(cell []byte) (float32, error) {
	value, err := n.Parse(cell)
	if math.IsInf(float64(float32(value)), 0) {
		return 0, fmt.Errorf("%s is too large", Quote(cell))
	}
	return float32(value), err
}

// IsMissing reports whether cell is one of the usual ways to give no value, or a
// spreadsheet's error.
func IsMissing(cell string) bool {
	switch strings.ToLower(strings.TrimSpace(cell)) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "null", `\n`, ".",
		"#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!", "#field!", "#getting_data",
		"#nv", "#wert!", "#bezug!", "#valeur!", "#¡ref!", "#¡valor!":
		return true
	}
	return false
}
