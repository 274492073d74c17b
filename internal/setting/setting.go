// Package setting serves the structs of settings, whose zero value or nil
// pointer asks for the default.
package setting

// Or returns *given, or fallback if it was not given. cmp.Or does the same for
// settings whose zero means nothing.
func Or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
