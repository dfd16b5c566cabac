package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/yt/yson"
)

// A journal record and a checkpoint have one form: a timestamp, a ceiling, and then entries.
//
//	entry: length | op | name of the declaration, or "" for that of the entry before | fields
//
// docs/storage-format.md lists the fields of each op.

// editOp is the kind of an entry. The values are stored, so they never change.
type editOp uint8

const (
	opPut    editOp = 0 // for a memtable, what Save wrote follows the entry
	opDelete editOp = 1
	opShare  editOp = 2 // value is the id of the source memtable
	opChange editOp = 3
	opNode   editOp = 4 // a node of a chunk list; has no name
)

// encoder writes entries.
type encoder struct {
	out   *bufio.Writer
	lists *chunklist.Encoder
	name  string // of the last entry
	entry []byte // the entry under construction
	text  []byte // scratch for YSON
}

func (e *encoder) writeTimes(ts, ceiling Timestamp) {
	e.name = ""
	times := binary.AppendUvarint(binary.AppendUvarint(e.out.AvailableBuffer(), uint64(ts)), uint64(ceiling))
	_, _ = e.out.Write(times) // a bufio.Writer keeps its error for Flush
}

func (e *encoder) begin(op editOp, name string) {
	e.entry = append(e.entry[:0], byte(op))
	if name == e.name {
		e.entry = append(e.entry, 0)
	} else {
		e.entry, e.name = disk.AppendBytes(e.entry, name), name
	}
}

func (e *encoder) addYSON(v any) (err error) {
	e.text, err = yson.Append(e.text[:0], v, yson.FormatBinary)
	e.entry = disk.AppendBytes(e.entry, e.text)
	return err
}

func (e *encoder) end() error {
	_, _ = e.out.Write(binary.AppendUvarint(e.out.AvailableBuffer(), uint64(len(e.entry))))
	_, err := e.out.Write(e.entry)
	return err
}

func (e *encoder) writeNode(node []byte) error {
	e.entry = append(append(e.entry[:0], byte(opNode)), node...)
	return e.end()
}

// writeSnapshot writes all of a snapshot whose memtables are frozen.
func writeSnapshot(w io.Writer, at *Snapshot, ceiling Timestamp, lists *chunklist.Encoder) (err error) {
	defer parallel.Recover(&err) // checkpoints and backups have goroutines of their own
	e := &encoder{out: bufio.NewWriterSize(w, disk.BlockSize), lists: lists}
	e.writeTimes(at.timestamp, ceiling)
	for _, d := range declared {
		if err := d.save(e, at); err != nil {
			return fmt.Errorf("saving %s: %w", d.Name(), err)
		}
	}
	return e.out.Flush()
}

// loader rebuilds a store from a checkpoint and journal records. They all go through one
// transaction, so its trees are edited in place.
type loader struct {
	store   *Store
	txn     *Txn
	in      *bufio.Reader
	record  bytes.Reader
	entry   []byte
	current declaration
	lists   *chunklist.Decoder
}

func newLoader(blobs blob.Catalog) *loader {
	s := New()
	s.txn.begin(s)
	return &loader{store: s, txn: &s.txn, in: bufio.NewReaderSize(nil, 64<<10), lists: chunklist.NewDecoder(blobs)}
}

func (l *loader) loadRecord(payload []byte) error {
	l.record.Reset(payload)
	return l.load(&l.record)
}

func (l *loader) load(r io.Reader) (failure error) {
	// Changes apply unchecked, as their writers have checked them. One that does not fit has been
	// given a checksum by something else.
	defer func() {
		if cause := recover(); cause != nil {
			failure = fmt.Errorf("an entry does not fit the state before it: %v", cause)
		}
	}()
	l.in.Reset(r)
	l.current = nil
	ts, err := binary.ReadUvarint(l.in)
	if err != nil {
		return err
	}
	ceiling, err := binary.ReadUvarint(l.in)
	l.txn.timestamp, l.store.last = Timestamp(ts), Timestamp(ceiling)
	for err == nil {
		var length uint64
		length, err = binary.ReadUvarint(l.in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = l.loadEntry(length)
		}
	}
	return err
}

func (l *loader) loadEntry(length uint64) error {
	// The buffer grows as data arrives, so a false length cannot exhaust memory.
	for l.entry = l.entry[:0]; uint64(len(l.entry)) < length; {
		have := len(l.entry)
		step := int(min(length-uint64(have), disk.BlockSize))
		l.entry = slices.Grow(l.entry, step)[:have+step]
		if _, err := io.ReadFull(l.in, l.entry[have:]); err != nil {
			return err
		}
	}
	in := disk.NewFields(l.entry)
	op := editOp(in.Uint())
	if op == opNode {
		l.lists.Node(in)
		return in.Err()
	}
	if name := in.Bytes(); len(name) > 0 {
		i := slices.IndexFunc(declared, func(d declaration) bool { return d.Name() == string(name) })
		if i < 0 {
			return fmt.Errorf("%w: it holds %q, which this one does not know", disk.ErrNewer, name)
		}
		l.current = declared[i]
	}
	if l.current == nil {
		return errors.New("an entry has no name")
	}
	l.current.load(l, op, in)
	if err := in.Err(); err != nil {
		return fmt.Errorf("loading %s: %w", l.current.Name(), err)
	}
	return nil
}

// finish returns the store, as of the ceiling: readers may have been given any timestamp below it.
func (l *loader) finish() *Store {
	s := l.store
	s.memtableBytes.Store(l.txn.growth)
	s.head = &Snapshot{store: s, state: l.txn.seal(), timestamp: s.last}
	s.visible.Store(s.head)
	l.txn.end()
	return s
}

func errUnknownOp(op editOp) error { return fmt.Errorf("%w: entry of kind %d", disk.ErrNewer, op) }
