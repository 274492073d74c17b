package load

import (
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/table"
)

// feedbackOf returns the feedback that the options or a file's name call for, or "".
func (s *settings) feedbackOf(name string) dataset.Feedback {
	if s.Responses || s.Feedback == "" && (s.Wide || s.scoresAnswers() || stem(name) == "responses") {
		return dataset.Responses
	}
	return dataset.Feedback(s.Feedback)
}

// Under these shares of 1s, 0/1 values are more likely purchases than answers,
// and may be. Guessing among five options gets 20% right.
const (
	sparseShare   = 0.15
	doubtfulShare = 0.3
)

// zerosAbsent asks for a second reading, of a matrix whose 0s are no interactions.
type zerosAbsent struct{ note string }

func (z zerosAbsent) Error() string { return z.note }

// decideFeedback looks at the values where neither options nor names have told.
func (d builder) decideFeedback(s *settings, sources []*source) error {
	first, h := sources[0], histogramOf(sources)
	path, column := first.file.Path, first.file.Columns["value"]
	binary, share := h.All > 0 && h.Zeros+h.Ones == h.All, float64(h.Ones)/float64(h.All)
	open := s.Feedback == "" && !s.Responses && !s.scoresAnswers()
	switch d.Feedback = first.feedback; {
	case s.Wide && open && h.Ones == h.All:
		d.Feedback = dataset.Implicit
		d.Notef("%s has only 1s and blanks, so it was taken as implicit feedback. If they are answers, add {{feedback}} responses.", path)
	case s.Wide && open && s.Recode == "" && binary && share < sparseShare && h.Ones > 0 && first.blanks < h.All:
		if s.once {
			return fmt.Errorf("%s: only %.0f%% of its values are 1, so they may be purchases or answers; add {{feedback}} implicit or responses", path, 100*share)
		}
		return zerosAbsent{fmt.Sprintf("%s: %.0f%% of its values are 1 and the rest 0, so it was taken as implicit feedback, such as purchases. If they are answers, add {{feedback}} responses.", path, 100*share)}
	case d.Feedback == dataset.Implicit && column == "" && len(first.file.Ignored) > 0:
		d.Notef("%s has no column of values by a usual name, so each row counts as one interaction. If one of %s holds ratings, name it with {{value-col}}.",
			path, table.List(first.file.Ignored, 5))
	case d.Feedback != "":
	case h.Ones == h.All:
		d.Feedback = dataset.Implicit
		d.Notef("Every value is 1, so the rows count as implicit feedback.")
	case slices.Contains(responseKeys, dataset.Key(column)) && (binary || h.isPartialCredit() && !s.Rated):
		d.Feedback = dataset.Responses
	case slices.Contains(likeKeys, dataset.Key(column)) && h.Zeros+h.Ones+h.MinusOnes == h.All && !s.Rated:
		d.Feedback = dataset.Implicit
	case h.isHeavyTailed():
		d.Feedback = dataset.Implicit
		d.Notef("%s: some values are over ten times the median, so they were taken as counts, which are implicit feedback. If they are a scale, add {{feedback}} ratings.", path)
	default:
		d.Feedback = dataset.Ratings
	}
	switch dislikes := h.Zeros + h.Negatives; {
	case d.Feedback == dataset.Responses:
		if s.Feedback == "" && !s.scoresAnswers() && binary && (share < doubtfulShare || dataset.Key(column) == "score" && stem(path) != "responses" && !s.Responses) {
			d.Notef("%s: its 0s and 1s, %.0f%% of them 1, were taken as wrong and right answers. If they are purchases or clicks, add {{feedback}} implicit.", path, 100*share)
		}
	case d.Feedback == dataset.Implicit && h.Zeros > 0 && h.Negatives == 0 && h.All >= first.users.Len()*first.items.Len() && first.size >= enoughRows && !s.once:
		return zerosAbsent{path + " has a row for every user and item, so a 0 was taken as no interaction. For dislikes, add {{recode}} 0=-1."}
	case dislikes > 0 && dislikes < h.All:
		d.Notef("%s: %s with a value of 0 or less counted as dislikes. In ranking they are no positives and no hits, and they hide their items. {{recode}} can change a value, as in 0=1.",
			path, dataset.Count(dislikes, "row"))
	}
	return nil
}

// noteWiped names the items that a recode left with no right answer.
func (d builder) noteWiped() {
	right := make([]bool, d.Items.Len())
	for _, part := range d.Parts() {
		for at, item := range part.Item {
			right[item] = right[item] || part.Value[at] > 0
		}
	}
	var wiped []string
	for item, ok := range right {
		if !ok {
			wiped = append(wiped, d.Items.At(item))
		}
	}
	if wiped != nil {
		d.Notef("After {{recode}}, no one has a right answer to %s: %s. A recode applies to every item, so 1=0 wipes out those that were scored 0 or 1.",
			dataset.Count(len(wiped), "item"), table.List(wiped, 20))
	}
}
