package cluster_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/evenhand-go/evenhand/cluster/internal/temporal"
	"github.com/evenhand-go/evenhand/internal/cli"
	"github.com/evenhand-go/evenhand/internal/testenv"
)

// The test binary stands in for both commands on PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"evenhand":         func() { os.Exit(cli.Main()) },
		"evenhand-cluster": func() { os.Exit(cli.ClusterMain(&temporal.Cluster{})) },
	})
}

// site is a shared folder, with a Temporal server and a queue on it.
type site struct {
	*testing.T
	dir, address, queue string
}

func (s site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) command(line string) *exec.Cmd {
	words := strings.Fields(line)
	if words[0] == "evenhand-cluster" {
		words = append(words, "--temporal", s.address, "--queue", s.queue)
	}
	cmd := exec.CommandContext(s.Context(), words[0], words[1:]...)
	cmd.Dir = s.dir
	return cmd
}

func (s site) run(line string) string {
	s.Helper()
	var stderr strings.Builder
	cmd := s.command(line)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", line, err, &stderr)
	}
	return string(out)
}

// start leaves a process running until the test's context ends.
func (s site) start(cmd *exec.Cmd) {
	s.check(cmd.Start())
	s.Cleanup(func() { _ = cmd.Wait() })
}

func (s site) read(name string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	s.check(err)
	return string(text)
}

func newSite(t *testing.T) site {
	testenv.Program(t, "temporal")
	s := site{T: t, dir: t.TempDir()}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.address = free.Addr().String()
	s.check(free.Close())
	s.start(s.command(fmt.Sprint("temporal server start-dev --ip 127.0.0.1 --headless --port ", free.Addr().(*net.TCPAddr).Port)))
	for tries := 0; s.command("temporal operator namespace describe -n default --address "+s.address).Run() != nil; tries++ {
		if tries == 200 {
			t.Fatal("Temporal did not start")
		}
		time.Sleep(300 * time.Millisecond)
	}
	return s
}

// apart runs a subtest, in parallel, on a queue of its own.
func (s site) apart(queue string, test func(site)) {
	s.Run(queue, func(t *testing.T) {
		t.Parallel()
		test(site{t, s.dir, s.address, queue})
	})
}

// losingAWorker runs a job on two workers, and kills one as it starts a part.
func (s site) losingAWorker(line string) {
	victim := s.command("evenhand-cluster worker --parts 2 --shared .")
	log, err := victim.StderrPipe()
	s.check(err)
	s.start(victim)
	lines := bufio.NewScanner(log)
	await := func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		s.Fatalf("the worker ended without logging %q", text)
	}
	await("waiting for work")
	s.start(s.command("evenhand-cluster worker --parts 1"))
	var out strings.Builder
	job := s.command(line)
	job.Stdout, job.Stderr = &out, &out
	s.check(job.Start())
	await("msg=started")
	s.check(victim.Process.Kill())
	if err := job.Wait(); err != nil {
		s.Fatalf("%s: %v\n%s", line, err, &out)
	}
}

func (s site) same(cluster, local string) {
	s.Helper()
	if cluster != local || len(local) < 1000 {
		s.Errorf("the cluster gives\n%.2000s\nand the local command\n%.2000s", cluster, local)
	}
}

func TestJobsGiveWhatTheLocalCommandsDo(t *testing.T) {
	s := newSite(t)
	s.run("evenhand generate --user-count 1500 --item-count 200 --rows 50000 --out shop")
	s.run("evenhand run --data shop --protect gender --balance groups --seed 3 --out .")
	const grid = "{data: shop, models: pmf, methods: [none, leace, cut], seeds: [0, 1, 2], settings: {protect: gender, dim: 8}}"
	s.check(os.WriteFile(filepath.Join(s.dir, "grid.yaml"), []byte(grid), 0o666))

	s.apart("sweep", func(s site) {
		s.losingAWorker("evenhand-cluster sweep grid.yaml --out far")
		s.run("evenhand sweep grid.yaml --out near")
		seconds := regexp.MustCompile(`(?m),[\d.]+$`)
		s.same(seconds.ReplaceAllString(s.read("far/results.csv"), ""), seconds.ReplaceAllString(s.read("near/results.csv"), ""))
	})
	s.apart("recommend", func(s site) {
		const call = " recommend repaired.safetensors --data shop"
		s.losingAWorker("evenhand-cluster" + call + " --shards 23 --out lists.csv")
		s.same(s.read("lists.csv"), s.run("evenhand"+call))
	})
	s.apart("rerank", func(s site) {
		const call = " rerank repaired.safetensors --data shop --balance groups --out "
		s.losingAWorker("evenhand-cluster" + call + "far.csv")
		s.run("evenhand" + call + "near.csv")
		s.same(s.read("far.csv"), s.read("near.csv"))
	})
	s.apart("apply", func(s site) {
		const call = " apply repaired.safetensors --data shop --refit --out "
		s.start(s.command("evenhand-cluster worker"))
		s.run("evenhand-cluster" + call + "far.tsv")
		s.run("evenhand" + call + "near.tsv")
		s.same(s.read("far.tsv"), s.read("near.tsv"))
	})
	s.apart("audit", func(s site) {
		const call = " audit base.safetensors repaired.safetensors --data shop"
		s.start(s.command("evenhand-cluster worker"))
		s.same(s.run("evenhand-cluster"+call), s.run("evenhand"+call))
	})
	s.apart("blind", func(s site) {
		s.start(s.command("evenhand-cluster worker --shared " + s.TempDir()))
		for _, line := range []string{"recommend base.safetensors --data shop --out none.csv", "worker --shared missing"} {
			if out, err := s.command("evenhand-cluster " + line).CombinedOutput(); err == nil || !strings.Contains(string(out), "cannot see the shared folder") {
				s.Errorf("%s: %v\n%s", line, err, out)
			}
		}
	})
}
