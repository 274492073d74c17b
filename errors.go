package evenhand

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/overwrite"
	"github.com/evenhand-go/evenhand/internal/repair"
	"github.com/evenhand-go/evenhand/internal/setting"
)

// The kinds of [Error], for errors.Is.
var (
	// ErrOptions is a call that is wrong whatever the data.
	ErrOptions = errors.New("invalid options")
	// ErrOverwrite is an output that would replace an input, or a file that the call did not write.
	ErrOverwrite = overwrite.ErrRefused
	// ErrUnknownID is a user or an item that the model does not know.
	ErrUnknownID = errors.New("unknown id")
	// ErrUnmet is a repair or an audit that does not meet its limit.
	ErrUnmet = repair.ErrUnmet
)

// Error is the type of this package's errors. Its text calls an option by the
// name of its field.
type Error struct {
	// Summary is what a repair tried before it gave up.
	Summary     Summary
	cause, kind error
}

func (e *Error) Error() string { return setting.Spell(e.cause.Error(), fieldName) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether the error is of this kind.
func (e *Error) Is(kind error) bool { return kind == e.kind }

// Explain returns the text of err, which may wrap any number of this package's
// errors, with each option called what spell makes of its key, such as "value-col".
func Explain(err error, spell func(key string) string) string {
	var causes []error
	switch err := err.(type) { //nolint:errorlint // this walks the tree itself
	case *Error:
		return setting.Spell(Explain(err.cause, spell), spell)
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	text := err.Error()
	for _, cause := range causes {
		if cause != nil {
			text = strings.Replace(text, cause.Error(), Explain(cause, spell), 1)
		}
	}
	return text
}

func fieldName(key string) string {
	return setting.Field(key, reflect.TypeFor[DataOptions](), reflect.TypeFor[RunOptions](), reflect.TypeFor[ImportOptions](),
		reflect.TypeFor[ExportOptions](), reflect.TypeFor[ApplyOptions](), reflect.TypeFor[RerankOptions](), reflect.TypeFor[CandidateOptions](), reflect.TypeFor[RankerOptions]())
}

// typed makes *err an [Error], also of a table that did not fit in memory. Every exported function that can fail defers it.
func typed(err *error) {
	memory.Handle(recover(), err)
	if _, is := (*err).(*Error); *err != nil && !is { //nolint:errorlint // a wrapped one would not be spelled
		*err = &Error{cause: *err}
	}
}

// invalid returns the faults in a call's options as one error, if there are any.
func invalid(faults ...error) error {
	if cause := errors.Join(faults...); cause != nil {
		return &Error{cause: cause, kind: ErrOptions}
	}
	return nil
}

func invalidf(format string, args ...any) error { return invalid(fmt.Errorf(format, args...)) }
