// Package setting resolves optional settings, whose zero value or nil pointer
// asks for the default. cmp.Or serves for those where zero means nothing.
package setting

// Or returns *given, or fallback if it was not given.
func Or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
