//go:build unix

package cli_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

func TestServeAnswersAsRecommendDoesAndHeedsSignals(t *testing.T) {
	f := withShop(t)
	f.run("run --data shop --protect gender --balance groups --out .")
	f.write("live.safetensors", f.read("base.safetensors"))
	server := f.command("serve live.safetensors --data shop --listen 127.0.0.1:0 --json")
	stdout, err := server.StdoutPipe()
	f.check(err)
	stderr, err := server.StderrPipe()
	f.check(err)
	f.check(server.Start())
	var address struct{ URL string }
	f.check(json.NewDecoder(stdout).Decode(&address))

	serves := func(model string) {
		t.Helper()
		reply, err := http.Get(address.URL + "/v1/users/7/recommendations?k=9")
		f.check(err)
		defer reply.Body.Close()
		var list struct {
			Items []struct {
				Item  string
				Score float32
			}
		}
		f.check(json.NewDecoder(reply.Body).Decode(&list))
		f.run("recommend " + model + " --data shop --user 7 --k 9 --out list.csv")
		rows := strings.Fields(f.read("list.csv"))[1:]
		if len(list.Items) != 9 {
			t.Fatalf("the server gave %v", list)
		}
		for i, entry := range list.Items {
			if want := fmt.Sprintf("7,%d,%s,%v", i+1, entry.Item, entry.Score); !strings.HasPrefix(rows[i], want) {
				t.Errorf("%s: recommend gives %s, and the server %s", model, rows[i], want)
			}
		}
	}
	log := bufio.NewScanner(stderr)
	reload := func(content string) {
		t.Helper()
		f.write("live.safetensors", content)
		f.check(server.Process.Signal(syscall.SIGHUP))
	}
	logs := func(logged string) {
		t.Helper()
		for log.Scan() {
			if strings.Contains(log.Text(), logged) {
				return
			}
		}
		t.Fatalf("the server ended without logging %q", logged)
	}

	logs(`"loaded"`)
	serves("base.safetensors")
	reload(f.read("repaired.safetensors"))
	logs(`"loaded"`)
	serves("repaired.safetensors")
	reload("not a model")
	logs("keeping the old model")
	serves("repaired.safetensors")
	f.check(server.Process.Signal(syscall.SIGTERM))
	f.check(server.Wait())
}
