package datafile

import (
	"context"
	"errors"
	"runtime"

	"github.com/miniyt/miniyt/internal/base/parallel"
)

// This file cuts a text into blocks of whole records, and has them studied on all cores.
//
// Only a parse from the start can tell where records begin. So each worker guesses where the first
// record of its stretch does, and its findings count only if the block before turns out to end just
// there. If not, the stretch is studied again from the right place.

// errShort says that the text ends within a record.
var errShort = errors.New("the text ends within a value")

// excerpt is loaded text.
type excerpt struct {
	text string
	base int64 // its offset in the input
	last bool  // it runs to the end of the body
}

// student makes the first pass over one block after another.
type student interface {
	// guess returns where in a text, after its first byte, a record seems to start, or -1.
	guess(text string) int
	// study takes the whole records that start before position limit, and returns where the next one
	// starts. It gives errShort if not even the first is whole.
	study(e excerpt, limit int) (end int, _ error)
	// adopt adds the findings of the last study to those of the blocks before it, or reports that it
	// has to be repeated now that those are known.
	adopt() (ok bool, _ error)
}

// blockWorker is a student with the stretch that it has been given.
type blockWorker struct {
	student
	window  window
	stretch span
	block   span // of the last study; its start is -1 if there is none
	err     error
}

// overhang is how far past its stretch a block is first loaded, for the end of its last record.
const overhang = 8 << 10

// studyBlocks returns the blocks of the body. A record that is too long is refused with some advice.
func (in *input) studyBlocks(ctx context.Context, newStudent func() student, advice string) (blocks []span, _ error) {
	workers := make([]blockWorker, runtime.GOMAXPROCS(0))
	given, next := in.body.start, in.body.start
	err := parallel.Ordered(len(workers), parallel.Steps{
		Take: func(i int) (more bool, _ error) {
			w := &workers[i]
			if w.student == nil {
				w.student = newStudent()
			}
			w.stretch = span{given, min(given+blockSize, in.body.end)}
			given = w.stretch.end
			return given < in.body.end, ctx.Err()
		},
		Work: func(i int) error { return workers[i].speculate(in) },
		Finish: func(i int) error {
			for w := &workers[i]; next < w.stretch.end; next = w.block.end {
				if err := w.settle(in, next, advice); err != nil {
					return err
				}
				blocks = append(blocks, w.block)
				in.advance(w.block)
			}
			return nil
		},
	})
	return blocks, err
}

// excerpt loads up to size bytes of the body.
func (in *input) excerpt(w *window, start, size int64) (e excerpt, err error) {
	end := min(start+size, in.body.end)
	e.text, err = w.load(in, span{start, end})
	e.base, e.last = start, end == in.body.end
	return e, err
}

// speculate studies the stretch from where its first record seems to start.
func (w *blockWorker) speculate(in *input) error {
	w.block.start = -1
	if w.stretch.start == in.body.start {
		return nil // the first stretch needs no guess, and waits for no other
	}
	e, err := in.excerpt(&w.window, w.stretch.start-1, blockSize+overhang)
	if err != nil {
		return err
	}
	if at := w.guess(e.text); at > 0 && e.base+int64(at) < w.stretch.end {
		w.try(excerpt{e.text[at:], e.base + int64(at), e.last})
	}
	return nil
}

func (w *blockWorker) try(e excerpt) {
	end, err := w.study(e, int(w.stretch.end-e.base))
	w.block, w.err = span{e.base, e.base + int64(end)}, err
}

// settle adopts the block that starts at an offset, and first studies it if the guess was another.
func (w *blockWorker) settle(in *input, start int64, advice string) error {
	if w.block.start == start && w.err == nil {
		if ok, err := w.adopt(); ok || err != nil {
			return err
		}
	}
	for size := w.stretch.end - start + overhang; ; size = min(4*size, maxRecordSize) {
		e, err := in.excerpt(&w.window, start, size)
		if err != nil {
			return err
		}
		w.try(e)
		switch {
		case w.err == nil:
			_, err := w.adopt()
			return err
		case w.err != errShort:
			return w.err
		case size == maxRecordSize:
			return problemAt(start, "a record is longer than %d MiB; %s", maxRecordSize>>20, advice)
		}
	}
}
