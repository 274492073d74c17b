// Package dataset holds interactions, user attributes and item groups, indexed
// by dense integers. Package load reads them from files.
package dataset

// Feedback says what the values of interactions mean.
type Feedback string

// The kinds of feedback.
const (
	Ratings   Feedback = "ratings"
	Implicit  Feedback = "implicit"
	Responses Feedback = "responses"
)

// Split says how rows were divided. A model stores it, so that later commands
// see the same rows.
type Split struct {
	// By is "hash", "time", "date", or "given" for data that came split.
	By string `json:"by"`
	// Shares are the percentages of training, validation and test rows.
	Shares [3]float64 `json:"shares"`
	Seed   uint64     `json:"seed"`
	// TestAfter is the moment of a split by date. Shares are then of the earlier rows.
	TestAfter string `json:"test_after,omitempty"`
}

// Dataset is a set of interactions with what is known of their users and
// items. It is never changed once made, so goroutines may share it.
type Dataset struct {
	Users, Items       *IDs
	Train, Valid, Test Rows
	Feedback           Feedback
	Split              Split
	// Notes are what the user should be told: dropped rows, merged classes.
	Notes []string

	// The tables keep ids of their own, and are joined to Users and Items when
	// a column is asked for.
	UserTable, ItemTable *Table
	Origin               Origin
	// Times is nil unless they were asked for. It does not follow the rows when they are aligned.
	Times *Times
	// Sampling names the columns that Design was read from.
	Sampling Sampling
	sample   sample
	// Stored is nil unless the rows are in the files of a cluster's job, and the parts here are empty.
	Stored   *Stored
	narrowed *narrowed
}

// Unknown is the class of a user who did not disclose an attribute.
const Unknown = -1

// Attribute is one categorical property of users.
type Attribute struct {
	Name    string
	Classes []string
	// Of holds each user's index into Classes, or Unknown.
	Of []int16
	// Notes say how values became classes.
	Notes []string
}

// Groups puts each item in any number of groups, or skills.
type Groups struct {
	Column string
	Names  []string
	// Of holds each item's ascending indexes into Names.
	Of [][]int32
	// Absent counts each group's items that are in the items' table alone.
	Absent []int
	Notes  []string
}
