package table

import (
	"io"
	"strings"
	"testing"
)

func TestCodePageAmongASCII(t *testing.T) {
	for _, before := range []int{0, 1, 7, 8, 9, 4095, 4096, 4097, 10000} {
		for _, after := range []int{0, 3, 5000} {
			head, tail := strings.Repeat("a", before), strings.Repeat("z", after)
			r, err := decode(strings.NewReader(head+"\xe9"+tail), "latin1")
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(r); err != nil || string(got) != head+"é"+tail {
				t.Errorf("é between %d and %d letters is misread, with the error %v", before, after, err)
			}
		}
	}
}
