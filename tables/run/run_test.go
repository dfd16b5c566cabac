package run

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/tables/packed"
)

func recordOf(key string, n int) string {
	return fmt.Sprint(string(packed.AppendString(nil, key)), n, strings.Repeat("v", n%300))
}

func write(t *testing.T, keys []string) *chunklist.Chunk {
	w := NewWriter(nil, true)
	for i, key := range keys {
		if err := w.Add(recordOf(key, i), nil); err != nil {
			t.Fatal(err)
		}
	}
	c, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRunFollowsASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	newKey := func() string { return "key" + strings.Repeat("\x00", random.IntN(12)) + fmt.Sprint(random.IntN(3000)) }
	for _, count := range []int{1, 50, 12000} {
		keys := slices.Repeat([]string{newKey()}, count/3) // one key that spans partitions
		for len(keys) < count {
			keys = append(keys, newKey())
		}
		slices.Sort(keys)
		chunk, blocks := write(t, keys), cache.New(budget.New(256<<10))
		if err := Check(chunk); err != nil {
			t.Fatal(err)
		}
		r, wanted := Of(chunk), []string{"", "k", "z", keys[0], keys[count-1]}
		for len(wanted) < 1000 {
			wanted = append(wanted, newKey())
		}
		for _, key := range wanted {
			at, present := slices.BinarySearch(keys, key)
			c := r.Cursor(blocks)
			if c.Find(NewKey(key)) != present || present && c.Record() != recordOf(key, at) {
				t.Fatalf("Find(%q) is wrong: %v", key, c.Err())
			}
			more := c.Seek(key)
			for i := at; i < min(at+40, count); i++ {
				if !more || c.Record() != recordOf(keys[i], i) {
					t.Fatalf("record %d after Seek(%q) is wrong: %v", i-at, key, c.Err())
				}
				more = c.Next()
			}
			c.Close()
			if more != (at+40 < count) {
				t.Fatalf("after Seek(%q) the records end in the wrong place", key)
			}
			top, _ := r.topIndex()
			rank, slack := r.Rank(key), int64(2*count/(top.count-1))
			if max(rank-int64(at), int64(at)-rank) > slack || r.KeyAt(rank) > key && rank < int64(count) && rank > 0 {
				t.Fatalf("key %q has rank %d, where %q stands, want about %d", key, rank, r.KeyAt(rank), at)
			}
		}
	}
}

func TestEveryDamagedByteIsFound(t *testing.T) {
	chunk := write(t, []string{"a", "b", "b", "c"})
	var file bytes.Buffer
	if _, err := chunk.Blob.WriteTo(&file); err != nil {
		t.Fatal(err)
	}
	for i := range file.Len() {
		damaged := bytes.Clone(file.Bytes())
		damaged[i] ^= 0x10
		if err := Check(&chunklist.Chunk{Blob: blob.FromBytes(damaged), Rows: 4}); !errors.Is(err, disk.ErrCorrupt) {
			t.Fatalf("with byte %d changed, Check = %v", i, err)
		}
	}
}

func TestWriterRefusesFallingKeys(t *testing.T) {
	w := NewWriter(nil, false)
	if err := errors.Join(w.Add(recordOf("b", 0), nil), w.Add(recordOf("a", 0), nil)); !errors.Is(err, errOutOfOrder) {
		t.Fatal(err)
	}
}
