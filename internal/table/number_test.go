package table

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestNumbersFollowTheirTable(t *testing.T) {
	refused := math.NaN()
	for _, c := range []struct {
		separator, evidence, cell string
		want                      float64
	}{
		{",", "", "-1.234", -1.234},
		{",", "", "+1e3", 1000},
		{",", "", "−２", -2},
		{",", "", "3,5", 3.5},
		{",", "", "1 234,5", 1234.5},
		{",", "", "1,234", refused},
		{",", "2,500.5", "1,234", 1234},
		{",", "1,200,000", "1,234", 1234},
		{";", "", "1,234", 1.234},
		{";", "0.5", "1,234", refused},
		{";", "0,5", "1.234", refused},
		{";", "2.500,5", "1.234", 1234},
		{";", "2.500,5", "1,234", 1.234},
		{",", "", "0x1p2", refused},
		{",", "", "1e999", refused},
		{",", "", "-", refused},
	} {
		got, err := numbersOf([][]string{{c.evidence}}, c.separator).Parse([]byte(c.cell))
		if math.IsNaN(c.want) != (err != nil) || err == nil && got != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

// strconv checks the short cut that most numbers take.
func FuzzNumber(f *testing.F) {
	for _, cell := range []string{"4.5", "-.5", "5.", "9007199254740993", "0.0000000000000000001", "1,234.5", "1e-400", "NaN"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		got, err := Numbers{}.Parse([]byte(cell))
		if want, failed := strconv.ParseFloat(cell, 64); failed == nil && strings.Trim(cell, "+-.0123456789eE") == "" && (err != nil || got != want) {
			t.Errorf("%q gave %v, %v, not %v", cell, got, err, want)
		}
		for _, n := range []Numbers{{}, {Comma: true, NoPoint: true, Group: '.'}, numbersOf([][]string{{cell}}, ";")} {
			if got, _ := n.Parse([]byte(cell)); math.IsNaN(got) || math.IsInf(got, 0) {
				t.Errorf("%q gave %v", cell, got)
			}
		}
	})
}

// Each is 1706713445 seconds after 1970 began, by `date -ud @1706713445`.
var spellingsOfOneTime = []string{
	"1706713445", "1.706713445e9", "2024-01-31 15:04:05", "2024-01-31T16:04:05.000+01:00", "2024/1/31 3:04:05 pm", "31.01.2024 15:04:05",
	"1/31/24 15:04:05", "31 Jan 2024 15:04:05 UTC", "January 31, 2024, 3:04:05 PM", "Wed, 31 Jan 2024 10:04:05 -0500",
}

func TestClock(t *testing.T) {
	var c Clock
	for _, cell := range spellingsOfOneTime {
		if got, err := c.Parse([]byte(cell)); got != 1706713445 {
			t.Errorf("%q gave %f, %v", cell, got, err)
		}
	}
	if _, err := c.Parse([]byte("2024-02-30")); err == nil {
		t.Error("February has no 30th")
	}
	for monthFirst, month := range map[bool]time.Month{false: time.February, true: time.January} {
		c := Clock{MonthFirst: monthFirst}
		if got, _ := c.Parse([]byte("01/02/2024")); time.Unix(int64(got), 0).UTC().Month() != month || c.SawEither == "" {
			t.Errorf("%+v read 01/02/2024 as %f", c, got)
		}
	}
}

func FuzzClock(f *testing.F) {
	for _, cell := range spellingsOfOneTime {
		f.Add(cell, "01/02/03")
	}
	f.Fuzz(func(t *testing.T, earlier, cell string) {
		var fresh, used Clock
		_, _ = used.Parse([]byte(earlier))
		want, _ := fresh.Parse([]byte(cell))
		if got, _ := used.Parse([]byte(cell)); got != want {
			t.Errorf("%q is %f, but %f after %q", cell, want, got, earlier)
		}
	})
}
