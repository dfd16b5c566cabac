// Package foreign has what the table formats that only other programs write have in common: matching the
// catalog's columns with the table's own schema, and reading the files of a log.
package foreign

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/base/parallel"
)

// MaxFiles bounds the data files of a table.
const MaxFiles = 1_000_000

// ErrReadOnly refuses a write.
var ErrReadOnly = errors.New("Delta Lake and Hudi tables can be read, but not written")

// ReadOnly has the methods by which a [tableformat.Table] and its [tableformat.Log] write.
type ReadOnly struct{}

// Append implements [tableformat.Table].
func (ReadOnly) Append(storage.Dir) (tableformat.Append, error) { return nil, ErrReadOnly }

// Redefine implements [tableformat.Log].
func (ReadOnly) Redefine(storage.Dir, time.Time) error { return nil }

// Collect implements [tableformat.Log].
func (ReadOnly) Collect(storage.Dir, string) error { return nil }

// Verify fails with [io/fs.ErrNotExist] if a file of a table is not there.
func Verify(t tableformat.Table, dir storage.Dir) error {
	_, files, err := t.Files(dir, tableformat.AsOf{})
	for i := 0; err == nil && i < len(files); i++ {
		_, err = dir.Stat(files[i].Name)
	}
	return err
}

const (
	// filesAhead are opened at once, since in object storage each is a round trip.
	filesAhead = 16
	bytesAhead = 64 << 10
)

// ReadEach passes files to read, one at a time and in order. A file of more than limit bytes is an error.
func ReadEach(dir storage.Dir, names []string, limit int64, read func(i int, in io.Reader) error) error {
	done := 0
	for group := range slices.Chunk(names, filesAhead) {
		if err := readGroup(dir, group, limit, func(i int, in io.Reader) error { return read(done+i, in) }); err != nil {
			return err
		}
		done += len(group)
	}
	return nil
}

func readGroup(dir storage.Dir, names []string, limit int64, read func(i int, in io.Reader) error) error {
	files, readers := make([]storage.File, len(names)), make([]*bufio.Reader, len(names))
	defer func() {
		for _, file := range files {
			if file != nil {
				_ = file.Close() // it was only read
			}
		}
	}()
	err := parallel.Each(len(names), len(names), func(_, i int) error {
		file, size, err := dir.OpenRegular(names[i])
		if err != nil {
			return err
		}
		files[i] = file
		if size > limit {
			return fmt.Errorf("%s has %d bytes, and the limit is %d", names[i], size, limit)
		}
		readers[i] = bufio.NewReaderSize(io.LimitReader(file, size), int(min(size, bytesAhead)))
		if _, err := readers[i].Peek(1); err != io.EOF {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, in := range readers {
		if err := read(i, in); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
	}
	return nil
}

// ReadAll returns the content of a file of at most limit bytes.
func ReadAll(dir storage.Dir, name string, limit int64) (data []byte, err error) {
	err = ReadEach(dir, []string{name}, limit, func(_ int, in io.Reader) (err error) {
		data, err = io.ReadAll(in)
		return err
	})
	return data, err
}

// Pick returns the position of the snapshot that at names, among snapshots that are oldest first.
func Pick(snapshots []tableformat.Snapshot, at tableformat.AsOf) (int, error) {
	for i, s := range slices.Backward(snapshots) {
		if s.ID == at.ID || at.ID == 0 && !s.Time.After(at.Time) {
			return i, nil
		}
	}
	return 0, tableformat.ErrNoSnapshot
}
