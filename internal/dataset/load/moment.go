package load

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/table"
)

// parseMoment reads the text of TestAfter. It returns a date in seconds since
// 1970, or a number as it is, and one spelling for all ways to write it.
func parseMoment(text string) (moment float64, isDate bool, spelled string, err error) {
	var clock table.Clock
	moment, err = clock.Parse([]byte(strings.TrimSpace(text)))
	switch {
	case err != nil || math.IsNaN(moment) || math.IsInf(moment, 0):
		return 0, false, "", fmt.Errorf("{{test-after}} is %q; give a date such as 2024-01-31 or 2024-01-31T15:04:05Z, or a number in the units of the column of times", text)
	case clock.SawEither != "":
		return 0, false, "", fmt.Errorf("{{test-after}} %s may have the day or the month first; write the year first, as in 2024-01-31", text)
	case clock.SawDate:
		return moment, true, dateOf(moment), nil
	}
	return moment, false, strconv.FormatFloat(moment, 'f', -1, 64), nil
}

func dateOf(seconds float64) string {
	whole := math.Floor(seconds)
	return time.Unix(int64(whole), 0).Add(time.Duration(math.Round(1e6*(seconds-whole))) * time.Microsecond).UTC().Format(time.RFC3339Nano)
}

// findMoment returns the split's, in the units of s's times.
func (d builder) findMoment(s *source) (float64, error) {
	earliest, latest := s.Low, s.High
	moment, isDate, _, err := parseMoment(d.Split.TestAfter)
	if err != nil {
		return 0, err
	}
	span := fmt.Sprintf("%s to %s", strconv.FormatFloat(earliest, 'f', -1, 64), strconv.FormatFloat(latest, 'f', -1, 64))
	if isDate && s.Clock.SawCount && latest < 1e8 {
		return 0, fmt.Errorf("the times of %s run from %s, and so are no dates or seconds since 1970; give {{test-after}} a number in their units", s.file.Path, span)
	}
	if isDate || s.Clock.SawDate {
		// 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
		unit := 0
		for ; !s.Clock.SawDate && latest > 1e11*math.Pow(1000, float64(unit)) && unit < 3; unit++ {
			moment *= 1000
		}
		scale := math.Pow(1000, float64(unit))
		if span = dateOf(earliest/scale) + " to " + dateOf(latest/scale); unit > 0 {
			d.Notef("%s: the times are read as %s since 1970, and so run from %s.", s.file.Path, []string{"milliseconds", "microseconds", "nanoseconds"}[unit-1], span)
		}
	}
	switch {
	case earliest > moment:
		return 0, fmt.Errorf("{{test-after}} %s leaves no row to train on: the times of %s run from %s", d.Split.TestAfter, s.file.Path, span)
	case latest <= moment:
		d.Notef("No row is later than %s, so there are no test rows: the times of %s run from %s.", d.Split.TestAfter, s.file.Path, span)
	}
	return moment, nil
}

// dropLaterRepeats removes, in place, the rows after the moment whose pair has a
// row before it. Merged, they would take the earlier row out of training.
func dropLaterRepeats(rows dataset.Rows, times []float64, items int, moment float64) (dataset.Rows, []float64) {
	// seenBy holds, for each item, 1 + the last user who had it by the moment.
	seenBy, kept, first := make([]int32, items), 0, 0
	for u := range rows.Users() {
		end := rows.Start[u+1]
		for at := first; at < end; at++ {
			if times[at] <= moment {
				seenBy[rows.Item[at]] = int32(u + 1)
			}
		}
		for at := first; at < end; at++ {
			if times[at] > moment && seenBy[rows.Item[at]] == int32(u+1) {
				continue
			}
			if rows.Item[kept], times[kept] = rows.Item[at], times[at]; rows.Value != nil {
				rows.Value[kept] = rows.Value[at]
			}
			kept++
		}
		first, rows.Start[u+1] = end, kept
	}
	if rows.Item = rows.Item[:kept]; rows.Value != nil {
		rows.Value = rows.Value[:kept]
	}
	return rows, times[:kept]
}
