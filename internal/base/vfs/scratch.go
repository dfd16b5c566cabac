package vfs

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
)

// Scratch makes the spill files of queries and sorts. An instance with nowhere to spill has a nil
// Scratch. It is safe for concurrent use.
type Scratch interface {
	Create() (TempFile, error)
}

// TempFile is a spill file. Write appends, without buffering; Close removes the file. ReadAt may be
// called concurrently.
type TempFile interface {
	io.Writer
	io.ReaderAt
	io.Closer
}

// NewScratch returns a Scratch that owns dir, which it makes on first use. Whoever names the
// directory clears what a crash leaves in it.
func NewScratch(fsys FS, dir string) Scratch { return &scratch{fs: fsys, dir: dir} }

type scratch struct {
	fs   FS
	dir  string
	last atomic.Uint64
}

func (s *scratch) Create() (TempFile, error) {
	if err := MkdirAll(s.fs, s.dir); err != nil {
		return nil, err
	}
	name := filepath.Join(s.dir, fmt.Sprintf("%016x.spill%s", s.last.Add(1), TempSuffix))
	f, err := s.fs.Create(name)
	if err != nil {
		return nil, err
	}
	return &tempFile{File: f, Writer: io.NewOffsetWriter(f, 0), fs: s.fs, name: name}, nil
}

type tempFile struct {
	File
	io.Writer
	fs   FS
	name string
}

func (f *tempFile) Close() error { return errors.Join(f.File.Close(), f.fs.Remove(f.name)) }
