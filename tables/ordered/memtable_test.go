package ordered

import (
	"bufio"
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/store"
)

func apply(t *testing.T, m *Memtable, ts store.Timestamp, c Change) {
	t.Helper()
	parsed, err := ParseChange(AppendChange(nil, &c))
	if err != nil {
		t.Fatal(err)
	}
	m.Apply(ts, parsed)
}

// letters returns a change that appends a row for each letter.
func letters(tablet int, s string) (c Change) {
	for i := range len(s) {
		c.Rows.Add(tablet, 2, []byte(s[i:i+1]))
	}
	return c
}

func wantRows(t *testing.T, m *Memtable, tablet int, want string) {
	t.Helper()
	var got strings.Builder
	info := m.Info(tablet, math.MaxUint64)
	for from := info.Trimmed; from < info.Total; {
		first, rows, err := Rows{Memtable: m}.Read(tablet, from, info.Total, 1000)
		if err != nil {
			t.Fatal(err)
		}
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
	m := New(2)
	apply(t, m, 1, letters(0, "abc"))
	apply(t, m, 2, letters(1, "xy"))
	left, right := m.Clone(), m.Clone()
	apply(t, left, 3, letters(0, "d"))
	apply(t, right, 3, letters(0, "e"))
	apply(t, left, 4, Change{Action: Absorb, Count: 1})
	apply(t, left, 5, letters(0, "lost"))
	apply(t, left, 6, Change{Action: Rollback, Timestamp: 4})
	apply(t, right, 4, Change{Action: Trim, Count: 2})
	wantRows(t, m, 0, "abc")
	wantRows(t, left, 0, "abcdxy")
	wantRows(t, right, 0, "ce")
}

func TestTrimFreesWholeChunksAndSurvivesSaving(t *testing.T) {
	m := New(1)
	apply(t, m, 1, letters(0, strings.Repeat("a", 2*chunkRows)+"bcd"))
	apply(t, m, 2, Change{Action: Trim, Count: 2*chunkRows + 1})
	var file bytes.Buffer
	w := bufio.NewWriter(&file)
	if err := m.Save(w); err != nil || w.Flush() != nil || file.Len() > 100 {
		t.Fatalf("saved %d bytes: %v", file.Len(), err)
	}
	m, err := Load(bufio.NewReader(&file))
	if err != nil {
		t.Fatal(err)
	}
	apply(t, m, 3, letters(0, "e"))
	wantRows(t, m, 0, "cde")
	if info := m.Info(0, 2); info.Stored != 2*chunkRows || info.Total != 2*chunkRows+3 {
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
