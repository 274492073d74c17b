// Package download fetches public data sets.
package download

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/evenhand-go/evenhand/internal/table"
)

// GroupLens is the address of the folder that holds the archives.
const GroupLens = "https://files.grouplens.org/datasets/movielens"

// Terms sums up the licence in each archive's README.
const Terms = `MovieLens belongs to the GroupLens Research Project at the University of Minnesota.
It is for research, and comes with no guarantee. If you use it:
  - credit it in what you publish: F. M. Harper and J. A. Konstan, "The MovieLens Datasets:
    History and Context", ACM TiiS 5(4), 2015;
  - ask GroupLens before you pass it on, or use it commercially;
  - do not suggest that GroupLens or the university endorses your work.
The README that comes with it has the full terms.`

// The limits on a download. The largest archive has 6 MB.
const (
	MaxBytes = 32 << 20
	timeout  = 10 * time.Minute
)

// Set is a data set, published as Folder.zip with the checksum MD5.
type Set struct{ Name, Folder, MD5 string }

// Sets lists what can be fetched.
func Sets() []Set {
	return []Set{
		{"movielens-1m", "ml-1m", "c4d9eecfca2ab87c1945afe126590906"},
		{"movielens-100k", "ml-100k", "0e33842e24a9c977be4e0107933c0723"},
	}
}

// Fetch gets the set's archive from the folder at the address from, checks it,
// and returns its files as outputs in the folder to.
func (s Set) Fetch(ctx context.Context, from, to string) ([]table.Output, error) {
	address := strings.TrimSuffix(from, "/") + "/" + s.Folder + ".zip"
	archive, err := get(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("cannot download %s: %w; try again, or fetch it in a browser and give the zip to --data", address, err)
	}
	if sum := fmt.Sprintf("%x", md5.Sum(archive)); sum != s.MD5 {
		return nil, fmt.Errorf("%s has the MD5 checksum %s, not %s, so it was damaged or changed on the way; try again, or on another network", address, sum, s.MD5)
	}
	files, err := s.unpack(archive, to)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return files, nil
}

func get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // The wrapper only repeats the address.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBytes+1))
	if len(body) > MaxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	}
	return body, err
}

// unpack takes plain files only, so no link can lead a later one elsewhere.
func (s Set) unpack(archive []byte, to string) (files []table.Output, err error) {
	members, err := table.Unzip(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(members, s.Folder)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		files = append(files, table.Output{Path: filepath.Join(to, entry.Name()), Write: func(w io.Writer) error {
			content, err := members.Open(s.Folder + "/" + entry.Name())
			if err != nil {
				return err
			}
			defer content.Close()
			_, err = io.Copy(w, content)
			return err
		}})
	}
	return files, err
}
