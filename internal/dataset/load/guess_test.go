package load

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/dataset"
)

// lines joins n lines.
func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// answers has n rows of six answers, about half of them right.
func answers(n int, before func(i int) string) string {
	return lines(n, func(i int) string {
		return fmt.Sprintf("%s%d,%d,%d,%d,%d,%d", before(i), i&1, i>>1&1, i>>2&1, i>>3&1, i>>4&1, 1-i&1)
	})
}

func nothing(int) string { return "" }

func TestGuessedColumnsAreStated(t *testing.T) {
	rows := messyRatings["no header"]
	indexed := ",0,1,2\n" + lines(5, func(i int) string { return fmt.Sprint(i, ",", strings.Fields(rows)[i]) })
	for _, text := range []string{rows, "0,1,2\n" + rows, "V1,V2,V3\n" + rows, "_c0,_c1,_c2\n" + rows, indexed} {
		d := clean.with(files{"ratings.csv": text}).load(t, Options{})
		checkClean(t, d)
		wantNote(t, d.Notes, "taken as user, item, value. To change that, add a header, or give their numbers to {{user-col}}, {{item-col}}, {{value-col}}.")
	}
	d := files{"ratings.csv": "0,1,2\n0,5,4\n1,1,2\n"}.load(t, Options{})
	same(t, listed(d, d.All()), "0 1 2", "0 5 4", "1 1 2")
	wantNote(t, d.Notes, "fits as a row")
	encoded := files{"ratings.csv": "0,1,2\n0,0,2\n1,1,4\n"}.load(t, Options{})
	same(t, listed(encoded, encoded.All()), "0 0 2", "1 1 4")
	if d := clean.load(t, Options{}); len(d.Notes) > 0 {
		t.Errorf("a header left the notes %q", d.Notes)
	}
}

func TestContradictedGuessesAreNotMade(t *testing.T) {
	for text, want := range map[string]string{
		answers(40, nothing): "add {{wide}}",
		lines(40, func(i int) string {
			return strings.ReplaceAll(strings.TrimSpace(lines(12, func(j int) string { return fmt.Sprint((i*i + j*j*i) % 23) })), "\n", ",")
		}): "as a matrix does",
		answers(40, func(i int) string { return fmt.Sprint(100+i, ",") }):                  "add {{wide}}",
		lines(40, func(i int) string { return fmt.Sprint(i&1, ",", i>>1&1, ",", i>>2&1) }): "only 2 users and 2 items",
		lines(90, func(i int) string { return fmt.Sprint(1+i%5, ",", i%7, ",", 100+i) }):   "only 5 users",
		lines(40, func(i int) string { return fmt.Sprint(i, ",", 18+i%30, ",", i%2) }):     "give it to {{users}}",
	} {
		_, err := Dataset(t.Context(), files{"a.csv": text}.write(t), Options{})
		wantError(t, err, want)
	}
}

func TestAdjacencyLists(t *testing.T) {
	d := files{"train.txt": "0 5 6 7 8\n1 5 \n2 6 7\n3\n", "test.txt": "0 9 4\n1 6 7\n", "user_list.txt": "org_id remap_id\n"}.load(t, Options{})
	same(t, listed(d, d.Train), "0 5", "0 6", "0 7", "0 8", "1 5", "2 6", "2 7")
	same(t, listed(d, d.Test), "0 4", "0 9", "1 6", "1 7")
	wantNote(t, d.Notes, "a user and then that user's items")
}

func TestWideIDs(t *testing.T) {
	const names = "a,b,c,d,e,f\n"
	rows := func(d *dataset.Dataset) string { return fmt.Sprint(d.Train, d.Valid, d.Test, d.Users.All()) }
	numbered := func(i int) string { return fmt.Sprint(i+1, ",") }
	want := rows(files{"a.csv": "id," + names + answers(40, numbered)}.load(t, Options{Wide: true, Split: "100,0,0"}))
	for text, note := range map[string]string{
		names + answers(40, nothing):             "rows were numbered from 1",
		answers(40, nothing):                     "has no header",
		answers(40, numbered):                    "{{user-col}} names another",
		"pupil," + names + answers(40, numbered): `"pupil" was taken for the user ids`,
		strings.ReplaceAll(`"a","b","c","d","e","f"`+"\n"+answers(40, func(i int) string { return fmt.Sprintf(`"%d",`, i+1) }), ",", " "): "",
	} {
		d := files{"a.txt": text}.load(t, Options{Wide: true, Split: "100,0,0"})
		if wantNote(t, d.Notes, note); rows(d) != want {
			t.Errorf("%.30q gave other rows", text)
		}
	}

	schools := files{"a.csv": "school,student,sex,q1,q2,q3\nA,1,F,1,0,1\nB,1,M,0,0,1\n"}
	_, err := Dataset(t.Context(), schools.write(t), Options{Wide: true, ItemCols: []string{"q1:q3"}})
	wantError(t, err, `line 3: the id "1" was already in row 2`)
	d := schools.load(t, Options{Wide: true, ItemCols: []string{"4:q2"}, UserCol: "school+student"})
	same(t, listed(d, d.All()), "A+1 q1 1", "A+1 q2 0", "B+1 q1 0", "B+1 q2 0")
	same(t, d.AttributeNames(), "school", "sex", "q3")
}

func TestRowNumbersOrTheNextColumn(t *testing.T) {
	for users, guess := range map[string]string{
		",age,gender\n1,30,F\n2,3,M\n3,50,\n": "column 1 was taken",
		",pid,gender\n0,3,\n1,2,M\n2,1,F\n":   `"pid" was taken`,
	} {
		d := clean.with(files{"users.csv": users}).load(t, Options{})
		checkClean(t, d)
		wantNote(t, d.Notes, guess)
	}
}

func TestGuessedFeedback(t *testing.T) {
	valued := func(column string, value func(i int) int) string {
		return "user,item," + column + "\n" + lines(200, func(i int) string { return fmt.Sprint(i%20, ",", i/3, ",", value(i)) })
	}
	sparse := func(i int) int { return map[bool]int{true: 1}[i%11 == 0] }
	for _, c := range []struct {
		text    string
		options Options
		want    dataset.Feedback
		rows    int
		note    string
	}{
		{valued("rating", func(i int) int { return 1 + 2000/(i+1) }), Options{}, dataset.Implicit, 200, "{{feedback}} ratings"},
		{valued("rating", func(i int) int { return 1 + i%100 }), Options{}, dataset.Ratings, 200, ""},
		{valued("rating", func(i int) int { return []int{1, 2, 3, 4, 5, 99, 999}[i%7] }), Options{}, dataset.Ratings, 200, ""},
		{valued("rating", func(i int) int { return i%5 - 1 }), Options{}, dataset.Ratings, 200, "80 rows with a value of 0 or less"},
		{valued("liked", func(i int) int { return i%3 - 1 }), Options{}, dataset.Implicit, 200, "dislikes"},
		{valued("liked", func(i int) int { return i%3 - 1 }), Options{Rated: true}, dataset.Ratings, 200, "dislikes"},
		{valued("response", sparse), Options{}, dataset.Responses, 200, "{{feedback}} implicit"},
		{"user,item,clicks\n" + lines(200, func(i int) string { return fmt.Sprint(i%20, ",", i/20, ",", sparse(i)) }), Options{}, dataset.Implicit, 19, "no interaction"},
		{"id,a,b\n" + lines(100, func(i int) string { return fmt.Sprint(i, ",", sparse(i), ",", sparse(i+1)) }), Options{Wide: true}, dataset.Implicit, 19, "{{feedback}} responses"},
		{"id,a,essay\n1,1,2\n2,0,1\n", Options{Wide: true, Recode: "2=1,1=0"}, dataset.Responses, 4, `right answer to 1 item: "a"`},
	} {
		d := files{"a.csv": c.text}.load(t, c.options)
		if wantNote(t, d.Notes, c.note); d.Feedback != c.want || d.All().Len() != c.rows {
			t.Errorf("%.40q gave %d rows of %s", c.text, d.All().Len(), d.Feedback)
		}
	}
}

func TestCountsAddUpAndTheLatestWordCounts(t *testing.T) {
	all := Options{Split: "100,0,0"}
	d := files{"a.csv": "user,item,liked,time\n1,a,1,1\n1,a,0,2\n1,a,1,0\n1,b,1,1\n1,b,-1,2\n1,c,-1,1\n1,c,1,2\n1,d,0,1\n"}.load(t, all)
	same(t, listed(d, d.Train), "1 a 2", "1 b -1", "1 c 1", "1 d 0")
	log := files{"a.csv": "user,item\n1,a\n1,c\n1,a\n"}.load(t, all)
	if same(t, listed(log, log.Train), "1 a 2", "1 c 1"); log.Fingerprint() != d.Fingerprint() {
		t.Error("dislikes changed the fingerprint")
	}
}

func TestLikelyCodesForUnknown(t *testing.T) {
	for _, c := range [][3]string{
		{"age", "18 25 40 -1", "-1"}, {"age", "0 18 25 40", "0"}, {"sex", "F M None ?", "? None"}, {"sex", "1 2 9", "9"}, {"sex", "F M X -1", "-1"}, {"sex", "F M -9", "-9"},
		{"escs", "-2.5 0.1 1.7 997 999", "997 999"}, {"escs", "-999 -2.5 0.1 1.7", "-999"},
		{"mood", "-2 -1 0 1 2", ""}, {"grade", "5 6 7 8 9", ""}, {"country", "DK NO SE", ""}, {"children", "0 2 3", ""}, {"score", "10 50 90 97 98 99", ""},
		{"escs", "-2.5 -1 0.1", ""}, {"sex", "F M #REF!", ""},
	} {
		if got := strings.Join(likelyCodes(&dataset.Column{Name: c[0], Values: strings.Fields(c[1])}, false), " "); got != c[2] {
			t.Errorf("among %s, got %q, want %q", c[1], got, c[2])
		}
	}
	users := clean.with(files{"users.csv": "user,gender\n1,F\n2,M\n3,None\n"})
	a, _ := users.load(t, Options{}).Attribute("gender")
	wantNote(t, a.Notes, "{{missing}} gender=None")
	checkClean(t, users.load(t, Options{Missing: []string{"gender=None"}}))
	checkClean(t, clean.with(files{"users.csv": "user,gender\n1,F\n2,M\n3,#DIV/0!\n"}).load(t, Options{}))
}

func TestListCells(t *testing.T) {
	for _, cells := range []string{
		"['Action', 'Comedy'];['Comedy'];['Drama']", "['Action' 'Comedy'];['Comedy'];['Drama']", `["Action","Comedy"];["Comedy"];["Drama"]`,
		"{Action,Comedy};{Comedy};{Drama}", `c("Action", "Comedy");Comedy;Drama`, "('Action', 'Comedy');('Comedy',);('Drama', None)",
	} {
		cell := strings.Split(cells, ";")
		checkClean(t, clean.with(files{"items.csv": fmt.Sprintf("item\tgenres\n10\t%s\n30\t%s\n1000\t%s\n", cell[0], cell[1], cell[2])}).load(t, Options{}))
	}
	d := clean.with(files{"items.csv": "item\ta\tb\tc\n10\t[3 4]\t[\"it's, a\"]\t[unknown]\n30\t[]\t[b c, d]\tx\n1000\t[np.int64(4)]\t\ty\n"}).load(t, Options{})
	same(t, slices.Concat(groupsOf(t, d, "a"), groupsOf(t, d, "b"), groupsOf(t, d, "c")), "3|4", "", "4", "it's, a", "b c|d", "", "[unknown]", "x", "y")
	d = files{"x.inter": "user_id:token\titem_id:token\n1\t1\n", "x.item": "item_id:token\tformat:token\n1\t\"12\"\" Vinyl\"\n"}.load(t, Options{})
	same(t, groupsOf(t, d, "format"), `12" Vinyl`)
}

func TestRoundedIDs(t *testing.T) {
	for ids, want := range map[string]bool{
		"1.23457E+18": true, "1.234567890123456e+18": true, "1234567890123456000 1234567890123456300": true, "1234567890123456256.0": true,
		"4111111111111110 4111111111111120":       true,
		"1234567890123456001 1234567890123456256": false, "4111111111111111 4111111111111120": false, "1e+05 7": false, "123456789012345": false,
	} {
		d := files{"a.csv": "user,item\n" + strings.ReplaceAll(ids, " ", ",1\n") + ",1\n"}.load(t, Options{})
		if got := strings.Contains(strings.Join(d.Notes, ""), "rounded"); got != want {
			t.Errorf("%s gave the notes %q", ids, d.Notes)
		}
	}
	wantNote(t, files{"a.csv": "user,item\n1,a\n#REF!,a\n"}.load(t, Options{}).Notes, `the user id "#REF!"`)
	if Rounded("a", "user", dataset.NewIDs([]string{"16777216"}), true) == "" || Rounded("a", "user", dataset.NewIDs([]string{"16777215"}), true) != "" {
		t.Error("float32 holds whole numbers up to 2²⁴")
	}
}

func TestPartFoldersAndSecondFormats(t *testing.T) {
	folder := files{
		"ratings.csv/_SUCCESS": "", "ratings.csv/user=1/part-0.csv": "item,rating\n10,4.5\n1000,3\n", "ratings.csv/user=2/part-0.csv": "item,rating\n10,1\n",
		"ratings.csv/user=3/part-0.csv": "item,rating\n30,5\n1000,2\n", "users/a.jsonl": `{"user": 1, "gender": "F"}`, "users/b.jsonl": `{"gender": "M", "user": 2}`,
		"items.csv": clean["items.csv"], "items.json": "{}", "meta.json": "{}", "out/lists.csv": "",
	}.write(t)
	d := mustLoad(t, folder, Options{})
	checkClean(t, d)
	wantNote(t, d.Notes, "read items.csv, and not items.json")
	checkClean(t, mustLoad(t, filepath.Join(folder, "ratings.csv"), Options{Users: filepath.Join(folder, "users"), Items: filepath.Join(folder, "items.csv")}))
	if len(d.Paths()) != 6 {
		t.Errorf("the files are %q", d.Paths())
	}
	_, err := Dataset(t.Context(), files{"pisa.xpt": "x"}.write(t), Options{})
	wantError(t, err, "a SAS transport file")
	wantNote(t, files{"ratings.csv": clean["ratings.csv"], "users.dta": "x"}.load(t, Options{}).Notes, "users.dta is a Stata file")
}
