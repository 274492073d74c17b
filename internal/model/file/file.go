package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/progress"
)

// Version is the newest format. Read takes every version up to it.
const Version = 2

// Keys of the file's metadata.
const (
	versionKey  = "evenhand_format"
	infoKey     = "evenhand_model"
	checksumKey = "evenhand_sha256"
)

// ErrNotAModel is the error for a file of another kind.
var ErrNotAModel = errors.New("not an evenhand model, or its start is damaged: make one with train, or with import from your own vectors")

// Damaged returns the error for a model file with this fault.
func Damaged(cause error) error {
	return fmt.Errorf("the model file is damaged (%w): copy it again, or train it again", cause)
}

// New returns an archive without tensors, of a model with this description.
// version is the oldest format whose readers will understand all of it.
func New(version int, info []byte) *Archive {
	return &Archive{map[string]string{versionKey: strconv.Itoa(version), infoKey: string(info)}, map[string]safetensors.TensorView{}}
}

// Info returns the model's description.
func (a *Archive) Info() []byte { return []byte(a.metadata[infoKey]) }

// Checksum names the file that Read read.
func (a *Archive) Checksum() string { return a.metadata[checksumKey] }

// Write writes the archive with its checksum.
func (a *Archive) Write(ctx context.Context, w io.Writer) (err error) {
	size := 0
	for _, view := range a.tensors {
		size += len(view.Data())
	}
	stage := progress.IfLong(ctx, "saving the model", 2*size)
	defer stage.End()
	if a.metadata[checksumKey], err = a.checksum(ctx, stage); err != nil {
		return err
	}
	return safetensors.SerializeToWriter(a.tensors, a.metadata, stagedWriter{ctx, stage, w})
}

// inPieces passes data to move a piece at a time, and counts its bytes as steps.
func inPieces(ctx context.Context, stage progress.Stage, data []byte, move func([]byte) (int, error)) (moved int, _ error) {
	for piece := range slices.Chunk(data, 16<<20) {
		n, err := move(piece)
		if moved += n; err != nil || ctx.Err() != nil {
			return moved, cmp.Or(err, ctx.Err())
		}
		stage.Advance(n)
	}
	return moved, nil
}

type stagedWriter struct {
	ctx   context.Context
	stage progress.Stage
	to    io.Writer
}

func (w stagedWriter) Write(data []byte) (int, error) {
	return inPieces(w.ctx, w.stage, data, w.to.Write)
}

// Read reads the size bytes that Write wrote, and checks version and checksum.
func Read(ctx context.Context, r io.ReaderAt, size int64) (*Archive, error) {
	stage := progress.IfLong(ctx, "loading the model", 2*int(size))
	defer stage.End()
	a, err := parse(ctx, stage, r, size)
	if err != nil {
		return nil, err
	}
	switch version, err := strconv.Atoi(a.metadata[versionKey]); {
	case err != nil || version < 1:
		return nil, ErrNotAModel
	case version > Version:
		return nil, fmt.Errorf("the model has format %d, from a newer evenhand, and this one reads up to %d: upgrade evenhand", version, Version)
	}
	if sum, err := a.checksum(ctx, stage); err != nil {
		return nil, err
	} else if sum != a.Checksum() {
		return nil, Damaged(errors.New("its checksum does not match"))
	}
	return a, nil
}

// checksum is the SHA-256 of the model's description and of each tensor's name,
// type, shape and bytes, in the order of names.
func (a *Archive) checksum(ctx context.Context, stage progress.Stage) (string, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s\n%s\n", a.metadata[versionKey], a.metadata[infoKey])
	for _, name := range slices.Sorted(maps.Keys(a.tensors)) {
		view := a.tensors[name]
		fmt.Fprintf(sum, "%s %s %v\n", name, view.DType(), view.Shape())
		if _, err := inPieces(ctx, stage, view.Data(), sum.Write); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// headerLimit is far above any header that evenhand writes.
const headerLimit = 1 << 20

// Parse reads any safetensors file. It checks the header first, so that a large
// file that is damaged or of another kind is refused at once.
func Parse(ctx context.Context, r io.ReaderAt, size int64) (*Archive, error) {
	return parse(ctx, progress.Begin(progress.Muted(ctx), "", 0), r, size)
}

func parse(ctx context.Context, stage progress.Stage, r io.ReaderAt, size int64) (*Archive, error) {
	var start [9]byte
	if _, err := r.ReadAt(start[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(start[:])
	if start[8] != '{' || length > headerLimit || length%8 != 0 {
		return nil, ErrNotAModel
	}
	if err := memory.Check(float64(size), "loading the model", "make one of a sample of the users"); err != nil {
		return nil, err
	}
	// Memory costs nothing until it is written to.
	data, body := bytesOf(memory.Large[int64](int(size/8 + 1)))[:size], min(8+int64(length), size)
	if _, err := r.ReadAt(data[:body], 0); err != nil {
		return nil, err
	}
	_, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, Damaged(errors.New(strings.ReplaceAll(err.Error(), "metadata incomplete buffer", "its length does not match its header")))
	}
	rest := io.NewSectionReader(r, body, size-body)
	if _, err := inPieces(ctx, stage, data[body:], func(piece []byte) (int, error) { return io.ReadFull(rest, piece) }); err != nil {
		return nil, err
	}
	a := &Archive{map[string]string{}, map[string]safetensors.TensorView{}}
	maps.Copy(a.metadata, header.Metadata())
	for name, info := range header.Tensors() {
		if info.DataOffsets[0]%info.DType.Size() != 0 {
			return nil, Damaged(fmt.Errorf("tensor %s is not aligned", name))
		}
		if err := a.put(name, info.DType, data[body:][info.DataOffsets[0]:info.DataOffsets[1]], info.Shape...); err != nil {
			return nil, Damaged(err)
		}
	}
	return a, nil
}
