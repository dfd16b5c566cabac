package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

var errFinished = errors.New("blob: the writer is finished")

// Writer makes one blob, for one goroutine. An unfinished one is cleaned up by its Lease.
type Writer struct {
	lease   *Lease   // nil if the blob stays in memory
	metered *Lease   // counts it then, if it has a meter
	buf     []byte   // bytes not yet flushed, at most copySize
	full    [][]byte // flushed buffers of a blob in memory
	file    *file
	out     vfs.File
	sums    []byte
	err     error

	neverInline bool
}

// syncStep is how much of a large file is written between syncs. The journal's syncs wait for the same
// disk, and would stall behind one sync of the whole file.
const syncStep = 4 * copySize

// Write appends p to the blob.
func (w *Writer) Write(p []byte) (int, error) {
	rest := p
	for len(rest) > 0 && w.err == nil {
		if len(w.buf) == copySize {
			w.err = w.abandonOn(w.flush())
			continue
		}
		n := min(len(rest), copySize-len(w.buf))
		w.buf, rest = append(w.buf, rest[:n]...), rest[n:]
	}
	return len(p) - len(rest), w.err
}

func (w *Writer) flush() error {
	if w.lease == nil {
		w.full, w.buf = append(w.full, w.buf), recycle.Take[byte](copySize)[:0]
		return w.metered.keep(copySize)
	}
	if w.out == nil {
		var err error
		if w.file, w.out, err = w.lease.newFile(); err != nil {
			return err
		}
	}
	if w.file.evicted.Load() {
		return errEvicted
	}
	for block := range slices.Chunk(w.buf, blockSize) {
		w.sums = binary.LittleEndian.AppendUint32(w.sums, disk.Checksum(0, block))
	}
	_, err := w.out.WriteAt(w.buf, disk.HeaderSize+w.file.size)
	w.file.size += int64(len(w.buf))
	w.buf = w.buf[:0]
	if err == nil && w.neverInline && w.file.size%syncStep == 0 {
		err = w.out.Sync()
	}
	return err
}

// Finish returns the blob, durable if it has a file. Unless a committed record names it by the
// time its Lease closes, it is deleted.
func (w *Writer) Finish() (Blob, error) {
	err := w.err
	w.err = errFinished
	switch {
	case err != nil:
		return Blob{}, err
	case w.lease == nil || w.out == nil && len(w.buf) <= MaxInline && !w.neverInline:
		return FromBytes(w.joined()), w.metered.keep(len(w.buf))
	}
	if err := w.abandonOn(w.seal()); err != nil {
		return Blob{}, err
	}
	dir := w.file.dir
	if err := dir.fs.SyncDir(dir.path); err != nil {
		dir.failed(err) // other files' names are in doubt too, and a later sync would prove nothing
		return Blob{}, err
	}
	return Blob{file: w.file}, nil
}

// abandonOn gives the file's space back at once after a failure. No commit names the file, so nothing
// but this writer has failed.
func (w *Writer) abandonOn(err error) error {
	if err != nil && w.out != nil {
		_ = w.out.Truncate(0) // the lease deletes it anyway
	}
	return err
}

// joined returns the bytes of a blob in memory, without much spare room, as they are kept for long.
func (w *Writer) joined() []byte {
	if len(w.full) == 0 && cap(w.buf)-len(w.buf) <= len(w.buf)/4 {
		return w.buf
	}
	whole := bytes.Join(append(w.full, w.buf), nil)
	for i := 1; i < len(w.full); i++ { // the first has grown by append
		recycle.Give(&w.full[i])
	}
	return whole
}

func (w *Writer) seal() error {
	if err := w.flush(); err != nil {
		return err
	}
	if _, err := w.out.WriteAt(w.sums, disk.HeaderSize+w.file.size); err != nil {
		return err
	}
	if _, err := w.out.WriteAt(kind.Header(w.file.number), 0); err != nil {
		return err
	}
	if err := w.out.Sync(); err != nil {
		return err
	}
	return w.lease.closeFile(w.file)
}
