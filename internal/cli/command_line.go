package cli

import (
	"os"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// commandLine is the call as it can be typed into a POSIX shell again. It leaves
// out --threads, which changes no result, so that reports do not differ by it.
func commandLine() string {
	words := []string{"evenhand"}
	for i := 1; i < len(os.Args); i++ {
		switch word := os.Args[i]; {
		case word == "--threads":
			i++
		case strings.HasPrefix(word, "--threads="):
		case plainWord.MatchString(word):
			words = append(words, word)
		default:
			words = append(words, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
		}
	}
	return strings.Join(words, " ")
}
