package server

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for _, c := range []struct {
		options Options
		allowed bool
	}{
		{Options{}, true}, {Options{Listen: "[::1]:80"}, true},
		{Options{Listen: ":8080"}, false}, {Options{Listen: "0.0.0.0:8080"}, false}, {Options{Listen: "8080"}, false},
		{Options{Listen: ":8080", Token: "t"}, true}, {Options{Listen: ":8080", NoAuth: true}, true},
	} {
		if err := c.options.Check(); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c.options, err)
		}
	}
}

func (f *fixture) awaitInFlight(n int64) {
	for f.inFlight.Load() != n {
		runtime.Gosched()
	}
}

func TestOverloadIsRefusedNotQueued(t *testing.T) {
	f := newFixture(t, "bpr", Options{MaxInFlight: 1, MaxConnections: 1})
	body, feed := io.Pipe()
	first := make(chan *httptest.ResponseRecorder)
	go func() { first <- f.send(http.MethodPost, "/v1/predictions", body) }()
	f.awaitInFlight(1)
	if got := f.send(http.MethodGet, "/v1/users/1/vector", nil); got.Code != http.StatusServiceUnavailable || got.Header().Get("Retry-After") == "" {
		t.Errorf("a request too many got %d", got.Code)
	}
	get[healthReply](f, "/healthz")
	testenv.Must(io.WriteString(feed, `{"pairs": []}`))
	feed.CloseWithError(nil)
	decode[predictionsReply](f, <-first)
	get[vectorReply](f, "/v1/users/1/vector")

	f.countConnection(nil, http.StateNew)
	f.countConnection(nil, http.StateNew)
	if got := f.send(http.MethodGet, "/v1/users/1/vector", nil); got.Code != http.StatusServiceUnavailable || got.Header().Get("Connection") != "close" {
		t.Errorf("a connection too many got %d", got.Code)
	}
}

func TestReloadsUnderLoadFailNoRequest(t *testing.T) {
	f := newFixture(t, "bpr", Options{})
	var (
		callers      sync.WaitGroup
		done, failed atomic.Bool
	)
	for range 4 {
		callers.Go(func() {
			for !done.Load() {
				if f.send(http.MethodGet, "/v1/users/1/recommendations", nil).Code != http.StatusOK {
					failed.Store(true)
				}
			}
		})
	}
	for i := range 10 {
		f.store([]*model.Model{f.base, f.fair}[i%2])
		f.Reload(t.Context())
		if got, want := get[healthReply](f, "/healthz").Model, testenv.Must(model.Load(f.path)).Checksum; got != want {
			t.Errorf("reload %d left model %s, want %s", i, got, want)
		}
	}
	kept := f.current.Load()
	if err := os.Truncate(f.path, 100); err != nil {
		t.Fatal(err)
	}
	f.Reload(t.Context())
	done.Store(true)
	callers.Wait()
	if failed.Load() || f.current.Load() != kept || !strings.Contains(f.logs.String(), "keeping the old model") {
		t.Errorf("a request failed (%v), or the bad model was taken:\n%s", failed.Load(), f.logs)
	}
}

func TestStoppingAnswersRequestsUnderWay(t *testing.T) {
	f := newFixture(t, "bpr", Options{Listen: "127.0.0.1:0"})
	listener := testenv.Must(f.Listen())
	url := "http://" + listener.Addr().String()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error)
	go func() { served <- f.Serve(ctx, listener, nil) }()

	body, feed := io.Pipe()
	go func() {
		testenv.Must(io.WriteString(feed, `{"pairs": `))
		f.awaitInFlight(1)
		stop()
		for { // until new callers are turned away
			reply, err := http.Get(url + "/healthz")
			if err != nil {
				break
			}
			_ = reply.Body.Close()
		}
		testenv.Must(io.WriteString(feed, `[]}`))
		feed.CloseWithError(nil)
	}()
	reply, err := http.Post(url+"/v1/predictions", "application/json", body)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if err := <-served; err != nil || reply.StatusCode != http.StatusOK {
		t.Errorf("status %d, and Serve returned %v", reply.StatusCode, err)
	}
}
