//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
)

// serve loads a server on loopback from this process, so both share the cores.
func (b *bench) serve() error {
	if _, err := b.evenhand("run --data @ml-1m --protect gender --balance genres --out ."); err != nil {
		return err
	}
	m, err := model.Load(filepath.Join(b.dir, "repaired.safetensors"))
	if err != nil {
		return err
	}
	server := b.command("serve repaired.safetensors --data @ml-1m --balance genres --floor 0.5 --position-weights log --listen 127.0.0.1:0 --json")
	stdout, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	var address struct{ URL string }
	if err = json.NewDecoder(stdout).Decode(&address); err == nil {
		err = b.loads(server.Process, listRequests(m, address.URL), rankRequests(m, address.URL))
	}
	return errors.Join(err, server.Process.Signal(syscall.SIGTERM), server.Wait())
}

// request is a GET if it has no body.
type request struct{ url, body string }

func listRequests(m *model.Model, address string) (requests []request) {
	for _, user := range m.Users.All() {
		requests = append(requests, request{url: fmt.Sprintf("%s/v1/users/%s/recommendations", address, user)})
	}
	return requests
}

// rankRequests have 200 random candidates each.
func rankRequests(m *model.Model, address string) (requests []request) {
	rng := random.New(1, "candidates", 0)
	for range 1000 {
		var candidates []string
		for _, item := range rng.Perm(m.Items.Len())[:200] {
			candidates = append(candidates, fmt.Sprintf(`{"item":%q,"score":%v}`, m.Items.At(item), rng.Float32()))
		}
		requests = append(requests, request{address + "/v1/rank", `{"candidates":[` + strings.Join(candidates, ",") + "]}"})
	}
	return requests
}

// loads gives each load rounds of five seconds. The requests that went wrong are those of all rounds.
func (b *bench) loads(server *os.Process, lists, ranks []request) error {
	const length = 5 * time.Second
	header("Load", "Connections", "Lists a second", "p50, ms", "p99, ms", "Refused with 503", "Failed", "Server's memory after")
	for _, phase := range []struct {
		name                 string
		connections, reloads int
		requests             []request
	}{
		{"known users", 32, 0, lists}, {"`/v1/rank`, 200 candidates", 32, 0, ranks}, {"known users, with two reloads a round", 32, 2, lists}, {"overload", 900, 0, lists},
	} {
		if !b.only.MatchString(phase.name) {
			continue
		}
		var rates, middles, tails []float64
		var refused, failed int
		for range b.rounds {
			for i := range phase.reloads {
				// A server that has ended shows as failed requests.
				time.AfterFunc(length*time.Duration(i)/time.Duration(phase.reloads), func() { _ = server.Signal(syscall.SIGHUP) })
			}
			t := sendRequests(phase.requests, phase.connections, length)
			if len(t.answered) == 0 {
				return errors.New("the server answered no request")
			}
			rates, middles, tails = append(rates, float64(len(t.answered))/length.Seconds()), append(middles, t.milliseconds(50)), append(tails, t.milliseconds(99))
			refused, failed = refused+t.refused, failed+t.failed
		}
		var size, resident int
		statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", server.Pid))
		if _, scanned := fmt.Sscan(string(statm), &size, &resident); err != nil || scanned != nil {
			return errors.Join(err, scanned)
		}
		row(phase.name, fmt.Sprint(phase.connections), rounded(median(rates)), rounded(median(middles)), rounded(median(tails)),
			fmt.Sprint(refused), fmt.Sprint(failed), fmt.Sprint(resident*os.Getpagesize()>>20, " MB"))
	}
	return nil
}

type tally struct {
	answered        []time.Duration
	refused, failed int
}

func (t *tally) milliseconds(percentile int) float64 {
	slices.Sort(t.answered)
	return 1000 * t.answered[len(t.answered)*percentile/100].Seconds()
}

// sendRequests has each connection send its next request as soon as the last is answered.
func sendRequests(requests []request, connections int, length time.Duration) *tally {
	var (
		t     tally
		mu    sync.Mutex
		group sync.WaitGroup
	)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections, MaxConnsPerHost: connections}}
	defer client.CloseIdleConnections()
	end := time.Now().Add(length)
	for first := range connections {
		group.Go(func() {
			for u := first; time.Now().Before(end); u += connections {
				start := time.Now()
				status := send(client, requests[u%len(requests)])
				mu.Lock()
				switch status {
				case http.StatusOK:
					t.answered = append(t.answered, time.Since(start))
				case http.StatusServiceUnavailable:
					t.refused++
				default:
					t.failed++
				}
				mu.Unlock()
			}
		})
	}
	group.Wait()
	return &t
}

// send returns 0 for a reply that did not come whole.
func send(client *http.Client, r request) int {
	var reply *http.Response
	var err error
	if r.body == "" {
		reply, err = client.Get(r.url)
	} else {
		reply, err = client.Post(r.url, "application/json", strings.NewReader(r.body))
	}
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	if _, err := io.Copy(io.Discard, reply.Body); err != nil {
		return 0
	}
	return reply.StatusCode
}
