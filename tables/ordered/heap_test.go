package ordered

import (
	"bufio"
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/store"
)

func apply(t *testing.T, h *Heap, ts store.Timestamp, c Change) {
	t.Helper()
	parsed, err := ParseChange(AppendChange(nil, &c))
	if err != nil {
		t.Fatal(err)
	}
	h.Apply(ts, parsed)
}

// letters returns a change that appends a row for each letter.
func letters(tablet int, s string) (c Change) {
	for i := range len(s) {
		c.Rows.Add(tablet, 2, []byte(s[i:i+1]))
	}
	return c
}

func wantRows(t *testing.T, h *Heap, tablet int, want string) {
	t.Helper()
	var got strings.Builder
	info := h.Info(tablet, math.MaxUint64)
	for from := info.Trimmed; from < info.Total; {
		first, rows := h.Rows(tablet, from, info.Total)
		for _, r := range rows {
			got.WriteString(r.Cells)
		}
		from = first + int64(len(rows))
	}
	if got.String() != want {
		t.Errorf("tablet %d holds %q, want %q", tablet, got.String(), want)
	}
}

func TestClonesShareNothingThatChanges(t *testing.T) {
	h := New(2)
	apply(t, h, 1, letters(0, "abc"))
	apply(t, h, 2, letters(1, "xy"))
	left, right := h.Clone(), h.Clone()
	apply(t, left, 3, letters(0, "d"))
	apply(t, right, 3, letters(0, "e"))
	apply(t, left, 4, Change{Action: Absorb, Count: 1})
	apply(t, left, 5, letters(0, "lost"))
	apply(t, left, 6, Change{Action: Rollback, Timestamp: 4})
	apply(t, right, 4, Change{Action: Trim, Count: 2})
	wantRows(t, h, 0, "abc")
	wantRows(t, left, 0, "abcdxy")
	wantRows(t, right, 0, "ce")
}

func TestTrimFreesWholeChunksAndSurvivesSaving(t *testing.T) {
	h := New(1)
	apply(t, h, 1, letters(0, strings.Repeat("a", 2*chunkRows)+"bcd"))
	apply(t, h, 2, Change{Action: Trim, Count: 2*chunkRows + 1})
	var file bytes.Buffer
	w := bufio.NewWriter(&file)
	if err := h.Save(w); err != nil || w.Flush() != nil || file.Len() > 100 {
		t.Fatalf("saved %d bytes: %v", file.Len(), err)
	}
	h, err := Load(bufio.NewReader(&file))
	if err != nil {
		t.Fatal(err)
	}
	apply(t, h, 3, letters(0, "e"))
	wantRows(t, h, 0, "cde")
	if info := h.Info(0, 2); info.Stored != 2*chunkRows || info.Total != 2*chunkRows+3 {
		t.Errorf("as of the trim, the tablet is %+v", info)
	}
}

// Applying any of these would not end before memory does.
func TestMalformedChangeIsRefused(t *testing.T) {
	for _, c := range []Change{{Action: Grow, Count: 1 << 40}, {Rows: Appends{0x80}}, {Rows: Appends{0, 0}}, {Rows: Appends{0, 0, 9, 1}}} {
		if _, err := ParseChange(AppendChange(nil, &c)); err == nil {
			t.Errorf("%+v was taken", c)
		}
	}
}
