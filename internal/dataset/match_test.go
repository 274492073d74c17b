package dataset

import (
	"slices"
	"testing"
)

func TestAsNumber(t *testing.T) {
	for id, want := range map[string]string{
		"007": "7", "7.0": "7", "7,00": "7", "000": "0", "1,000": "1000", "12 345 678": "12345678", "1e+05": "100000",
		"7.5": "7.5", "u007": "u007", "1e5": "1e5", "1.25e+01": "1.25e+01", "-0": "-0", "": "",
	} {
		if got := asNumber(id); got != want {
			t.Errorf("%q gave %q, not %q", id, got, want)
		}
	}
}

func TestIDsKeepTheSpellingThatNoSpreadsheetChanged(t *testing.T) {
	d := files{"ratings.csv": "user,item\n7,a\n12,a\n", "users.csv": "user,gender\n007,F\n012,M\n"}.load(t, Options{})
	same(t, listed(d, d.All()), "007 a", "012 a")
	same(t, classesOf(t, d, "gender"), "F", "M")
	wantNote(t, d.Notes, "Matched 2 user ids")
}

func TestPaddedAndPlainIDsInOneFileDiffer(t *testing.T) {
	d := files{"ratings.csv": "user,item\n7,a\n007,b\n8,a\n", "users.csv": "user,gender\n7,F\n8,M\n9,M\n"}.load(t, Options{})
	same(t, listed(d, d.All()), "7 a", "8 a", "007 b")
	same(t, classesOf(t, d, "gender"), "F", "M", "?")
}

func TestMismatchShowsBothSides(t *testing.T) {
	d := clean.with(files{"users.csv": "user,gender\nu1,F\nu2,M\n"}).load(t, Options{})
	wantNote(t, d.Notes, `the first has "1", "2", "3", and the second has "u1", "u2"`)
	_, err := d.Attribute("gender")
	wantError(t, err, `the first has "u1", "u2", and the second has "1", "2", "3"`)
	wantNote(t, files{"ratings.csv": "user,item\n1.23457E+15,a\n"}.load(t, Options{}).Notes, "may have rounded")
}

func TestAlignFollowsRespelledIDs(t *testing.T) {
	d := files{"ratings.csv": "user,item,rating\n1,9,1\n1,10,2\n1,11,3\n2,9,4\n"}.load(t, Options{})
	aligned := d.Align(NewIDs([]string{"1", "3"}), NewIDs([]string{"0009", "10"}))
	same(t, listed(aligned, aligned.All()), "1 10 2", "1 0009 1")
	wantNote(t, aligned.Notes, "Left out 2 rows")
	if !slices.IsSorted(aligned.Train.Items(0)) {
		t.Error("the items are out of order")
	}
}
