package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/evenhand-go/evenhand/internal/random"
)

func TestThreadsAndRowOrderChangeNoByte(t *testing.T) {
	f := withShop(t)
	calls := []string{"--protect gender,age --balance groups", "--model bpr --protect gender --balance groups --method fairlisa,dpr"}
	models := func(threads string) (files []string) {
		for _, call := range calls {
			f.run("run --data shop --out out --threads " + threads + " " + call)
			files = append(files, f.read("out/base.safetensors"), f.read("out/repaired.safetensors"))
		}
		return files
	}
	first := models("1")
	for _, name := range []string{"shop/ratings.csv", "shop/users.csv", "shop/items.csv"} {
		lines := slices.Collect(strings.Lines(f.read(name)))
		rows := lines[1:]
		random.New(1, name, 0).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		f.write(name, strings.Join(lines, ""))
	}
	for i, again := range models("3") {
		if again != first[i] {
			t.Errorf("model %d of run %s differs", i%2, calls[i/2])
		}
	}
}
