//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
)

const workerCount = 4

// site is a Temporal server on loopback, and the binary that talks to it.
type site struct {
	*bench
	address, clusterBinary string
}

// cluster runs each job locally and on four workers, in turns, and fails unless
// the bytes are the same. The workers share this machine's cores, so it shows
// their memory and the cost of spreading a job, but no speed-up.
func (b *bench) cluster() error {
	if !installed("the table \"cluster\"", "temporal", "--version") {
		return nil
	}
	root, err := measure(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module))
	if err != nil {
		return err
	}
	s := site{bench: b, clusterBinary: filepath.Join(b.dir, "evenhand-cluster")}
	if _, err := measure(exec.Command("go", "build", "-C", filepath.Join(strings.TrimSpace(string(root.output)), "cluster"), "-o", s.clusterBinary, "./cmd/evenhand-cluster")); err != nil {
		return err
	}
	server, err := s.startTemporal()
	if err != nil {
		return err
	}
	defer stop(server)

	users := cmp.Or(b.users, 1_000_000)
	header(fmt.Sprintf("Job, for %d users", users), "Local command", "Cluster, s", "Largest worker", "Starting command")
	for _, j := range []struct {
		name, line, out string
		inputs          func(users int) error
	}{
		{"recommend", "recommend model/fair.safetensors --data shop", "lists.parquet", b.linkShop},
		{"rerank --candidates", rerankLine + " --floor 0.5 --cap 0.02", "lists.parquet", b.linkCandidates},
		{"rerank MODEL", "rerank model/fair.safetensors --data shop --balance groups --floor 0.8 --k 10", "lists.parquet", b.linkShop},
		{"apply --data", "apply model/fair.safetensors --data shop --refit", "vectors.npy", b.linkShop},
		{"apply --user-vectors", "apply model/fair.safetensors --user-vectors model/vectors.npy --user-ids model/ids.txt", "vectors.npy", b.linkShop},
	} {
		if !b.only.MatchString(j.name) {
			continue
		}
		if err := j.inputs(users); err != nil {
			return err
		}
		if err := s.compare(j.name, j.line, j.out); err != nil {
			return err
		}
	}
	return nil
}

// linkShop provides ratings of 50 rows a user, a model of them, and its vectors before the repair.
func (b *bench) linkShop(users int) error {
	data, err := b.generated(synthetic.Options{Users: users, Items: 10_000, Rows: 50 * users, Seed: 1, Feedback: dataset.Ratings})
	if err != nil {
		return err
	}
	if err := b.link("shop", data); err != nil {
		return err
	}
	models, err := b.kept("model-of-"+filepath.Base(data), func(folder string) error {
		if err := b.link("model", folder); err != nil {
			return err
		}
		// Accuracy does not matter here, so training is short.
		return b.all("train --data shop --epochs 3 --out base.safetensors",
			"repair base.safetensors --data shop --protect gender --out model/fair.safetensors",
			"export base.safetensors --user-vectors model/vectors.npy --user-ids model/ids.txt")
	})
	if err != nil {
		return err
	}
	return b.link("model", models)
}

func (s site) compare(name, line, out string) error {
	var largest []float64
	costs, err := s.medians(func() (cost, error) { return s.evenhand(line, "--out", filepath.Join("local", out)) }, func() (cost, error) {
		c, worker, err := s.spread(line + " --out " + filepath.Join("spread", out))
		if err != nil {
			return c, err
		}
		log.Printf("%s: %s, and the largest worker %.0f MB", name, c, worker)
		largest = append(largest, worker)
		return c, s.sameFiles("local", "spread")
	})
	if err != nil {
		return err
	}
	share := func(megabytes float64) string {
		return fmt.Sprintf("%.0f MB, %.0f%%", megabytes, 100*megabytes/costs[0].megabytes)
	}
	row("`"+name+"`", costs[0].String(), rounded(costs[1].seconds), share(median(largest)), share(costs[1].megabytes))
	return errors.Join(os.RemoveAll(filepath.Join(s.dir, "local")), os.RemoveAll(filepath.Join(s.dir, "spread")))
}

func (s site) sameFiles(local, spread string) error {
	files, err := os.ReadDir(filepath.Join(s.dir, local))
	for _, file := range files {
		same, err := s.same(filepath.Join(local, file.Name()), filepath.Join(spread, file.Name()))
		if err != nil || !same {
			return errors.Join(err, fmt.Errorf("the cluster's %s is not the local command's", file.Name()))
		}
	}
	return err
}

// spread runs a job on fresh workers, and returns with its cost the largest peak among them.
func (s site) spread(line string) (c cost, largest float64, err error) {
	// A queue of its own, so that no part waits for a worker of an earlier job.
	queue := fmt.Sprint("bench-", time.Now().UnixNano())
	command := func(line string) *exec.Cmd {
		cmd := exec.Command(s.clusterBinary, append(strings.Fields(line), "--temporal", s.address, "--queue", queue, "--shared", s.dir)...)
		cmd.Dir = s.dir
		return cmd
	}
	var workers [workerCount]*exec.Cmd
	for i := range workers {
		workers[i] = command("worker --parts 1")
		if err := start(workers[i]); err != nil {
			return c, 0, err
		}
		defer stop(workers[i])
	}
	if c, err = measure(command(line)); err != nil {
		return c, 0, err
	}
	for _, worker := range workers {
		peak, err := peakOf(worker.Process)
		if err != nil {
			return c, 0, err
		}
		largest = max(largest, peak)
	}
	return c, largest, nil
}

func peakOf(running *os.Process) (megabytes float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", running.Pid))
	_, peak, found := strings.Cut(string(status), "VmHWM:")
	if !found {
		return 0, errors.Join(err, errors.New("a worker ended before its job did"))
	}
	_, err = fmt.Sscan(peak, &megabytes)
	return megabytes * megabytesInKiB, err
}

func (s *site) startTemporal() (*exec.Cmd, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.address = free.Addr().String()
	server := exec.Command("temporal", "server", "start-dev", "--ip", "127.0.0.1", "--headless", "--port", strings.TrimPrefix(s.address, "127.0.0.1:"))
	if err := errors.Join(free.Close(), start(server)); err != nil {
		return nil, err
	}
	for range 200 {
		if exec.Command("temporal", "operator", "namespace", "describe", "-n", "default", "--address", s.address).Run() == nil {
			return server, nil
		}
		time.Sleep(300 * time.Millisecond)
	}
	stop(server)
	return nil, errors.New("the Temporal server did not start")
}

// start leaves a process running, but not after this one.
func start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd.Start()
}

func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // It may have ended already.
	_ = cmd.Wait()
}
