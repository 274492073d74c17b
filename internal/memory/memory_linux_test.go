package memory

import (
	"errors"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
)

func files(texts map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, text := range texts {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}

func TestTheLowestLimitOfTheGroupsHolds(t *testing.T) {
	for want, texts := range map[float64]map[string]string{
		math.Inf(1): {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		100:         {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "500\n", "sys/fs/cgroup/a/memory.max": "100\n", "sys/fs/cgroup/c/memory.max": "1\n"},
		200:         {"proc/self/cgroup": "0::/unseen\n", "sys/fs/cgroup/memory.max": "200\n"},
		300:         {"proc/self/cgroup": "5:cpu:/b\n4:memory:/a\n", "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "300\n", "sys/fs/cgroup/memory/b/memory.limit_in_bytes": "1\n"},
	} {
		if got := groupLimit(files(texts)); got != want {
			t.Errorf("the limit of %v is %g, not %g", texts, got, want)
		}
	}
}

func TestKilobytesReadsSizesAlone(t *testing.T) {
	root := files(map[string]string{"status": "Name:\tx\nVmSize:\t   12 kB\nThreads:\t3\n"})
	if got := kilobytes(root, "status"); !maps.Equal(got, map[string]float64{"VmSize": 12288}) || len(kilobytes(root, "absent")) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestWhatCannotFitIsAnError(t *testing.T) {
	if err := Check(16<<20, "a little", "wait"); err != nil {
		t.Error(err)
	}
	if err := Check(5e15, "counting", "count less"); err == nil || !strings.HasPrefix(err.Error(), "counting needs about 5000000.0 GB") || !strings.Contains(err.Error(), "count less") {
		t.Errorf("got %v", err)
	}
	for name, allocate := range map[string]func(){"Large": func() { Large[int32](1 << 44) }, "Grown": func() { Grown([]int32{}, 1<<44) }} {
		err := func() (err error) {
			defer Recover(&err)
			allocate()
			return nil
		}()
		if shortage, ok := errors.AsType[*Shortage](err); !ok || shortage.Need != 1<<46 {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestGrownKeepsTheContent(t *testing.T) {
	if got := Grown([]int{1, 2}, 5); !slices.Equal(got, []int{1, 2}) || cap(got) < 7 {
		t.Errorf("got %v, with room for %d", got, cap(got))
	}
}

// Every other piece is freed, so much is idle, and none of it can hold the table.
func TestIdleAddressesInPiecesAreNoRoomForOneTable(t *testing.T) {
	pieces := make([][]byte, 1200)
	for i := range pieces {
		pieces[i] = make([]byte, 1<<20)
	}
	for i := 0; i < len(pieces); i += 2 {
		pieces[i] = nil
	}
	runtime.GC()
	var before syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_AS, &before)
	used := uint64(kilobytes(os.DirFS("/"), "proc/self/status")["VmSize"])
	if err := errors.Join(err, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: used + 150<<20, Max: before.Max})); err != nil {
		t.Fatal(err)
	}
	func() {
		defer Recover(&err)
		Large[byte](300 << 20)
	}()
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &before); err != nil {
		t.Fatal(err)
	}
	if _, refused := errors.AsType[*Shortage](err); !refused {
		t.Errorf("got %v", err)
	}
	runtime.KeepAlive(pieces)
}
