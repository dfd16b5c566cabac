package ops

import (
	"iter"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/ops/gojob"
)

// fold is the function of a [Combiner].
type fold[T any] func(a, b T) T

// Run folds each group of a job's input.
func (f fold[T]) Run(call *gojob.Call) error {
	return reducer(func(_ *Job, group iter.Seq[T], emit func(T)) error {
		var folded T
		first := true
		for v := range group {
			if first {
				folded, first = v, false
			} else {
				folded = f(folded, v)
			}
		}
		emit(folded)
		return nil
	})(call)
}

// entryCost is about what a fold table takes for a row besides its struct and its key.
const entryCost = 96

// foldTable folds the rows that a mapper emits by their key, and passes them on when it is full.
type foldTable[T any] struct {
	job  *Job
	fold fold[T]
	emit func(T)

	// A key that is one string field is read in place, at offset. Any other is encoded.
	inPlace bool
	offset  uintptr
	encode  func(T) (row.Row, error)
	key     []byte

	index map[string]int // into rows
	rows  []T
	size  int64
}

func newFoldTable[T any](job *Job, f fold[T], emit func(T)) *foldTable[T] {
	t := &foldTable[T]{job: job, fold: f, emit: emit, encode: encoder[T](job), index: map[string]int{}}
	typ, key := reflect.TypeFor[T](), job.call.SortBy
	if typ.Kind() != reflect.Struct || len(key) != 1 || encodesItself(typ) {
		return t
	}
	fields := tags.Of(typ).Fields
	if i := slices.IndexFunc(fields, func(f tags.Field) bool { return f.Name == key[0] }); i >= 0 {
		if f := fields[i]; len(f.Index) == 1 && f.Type == reflect.TypeFor[string]() {
			t.inPlace, t.offset = true, typ.Field(f.Index[0]).Offset
		}
	}
	return t
}

func encodesItself(t reflect.Type) bool {
	_, has := reflect.PointerTo(t).MethodByName("MarshalYSON")
	return has
}

// keyOf returns a key that is valid until the next call.
func (t *foldTable[T]) keyOf(v T) string {
	cells, err := t.encode(v)
	t.job.fail(err)
	t.key = t.key[:0]
	for _, name := range t.job.call.SortBy {
		value, _ := cells.Get(name)
		t.key = row.AppendKey(t.key, value)
	}
	return unsafe.String(unsafe.SliceData(t.key), len(t.key))
}

func (t *foldTable[T]) add(v T) {
	var key string
	if t.inPlace {
		key = *(*string)(unsafe.Add(unsafe.Pointer(&v), t.offset))
	} else {
		key = t.keyOf(v)
	}
	if i, found := t.index[key]; found {
		t.rows[i] = t.fold(t.rows[i], v)
		return
	}
	t.index[strings.Clone(key)], t.rows = len(t.rows), append(t.rows, v)
	t.size += entryCost + int64(unsafe.Sizeof(v)) + 2*int64(len(key))
	if t.size > t.job.call.Memory {
		t.flush()
	}
}

func (t *foldTable[T]) flush() {
	for _, v := range t.rows {
		t.emit(v)
	}
	clear(t.index)
	clear(t.rows)
	t.rows, t.size = t.rows[:0], 0
}
