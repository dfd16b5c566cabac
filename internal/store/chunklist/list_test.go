package chunklist

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/disk"
)

func chunksOf(l List, from int64) (chunks []*Chunk) {
	for _, c := range l.From(from) {
		chunks = append(chunks, c)
	}
	return chunks
}

// throughDisk returns l as a Decoder rebuilds it, which also proves that every node is in balance.
func throughDisk(t *testing.T, l List) List {
	t.Helper()
	blobs := new(blob.Set)
	d := NewDecoder(blobs)
	id, err := NewEncoder(blobs).Encode(l, func(node []byte) error {
		in := disk.NewFields(node)
		d.Node(in)
		return in.Err()
	})
	if err != nil {
		t.Fatal(err)
	}
	return List{d.nodes[id]}
}

func TestListsAgreeWithSlices(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var lists [6]List
	var models [6][]*Chunk
	for range 1500 {
		i, j := rng.IntN(len(lists)), rng.IntN(len(lists))
		switch n := len(models[j]); {
		case rng.IntN(3) == 0:
			c := &Chunk{Rows: rng.Int64N(3), Uncompressed: rng.Int64N(9)}
			lists[i], models[i] = lists[j].Concat(Of(c)), slices.Concat(models[j], []*Chunk{c})
		case n < 200:
			lists[i], models[i] = lists[i].Concat(lists[j]), slices.Concat(models[i], models[j])
		default:
			from := rng.IntN(n)
			to := from + rng.IntN(min(n-from, 200)+1)
			lists[i], models[i] = lists[j].Slice(int64(from), int64(to)), models[j][from:to]
		}
		wantModel(t, lists[i], models[i], rng.IntN(len(models[i])+1))
	}
}

func wantModel(t *testing.T, l List, model []*Chunk, probe int) {
	t.Helper()
	if !slices.Equal(chunksOf(l, 0), model) || !slices.Equal(chunksOf(l, int64(probe)), model[probe:]) {
		t.Fatalf("the list differs from its %d chunks", len(model))
	}
	if back := throughDisk(t, l).Stats(); back != Of(model...).Stats() {
		t.Fatalf("totals come back as %+v", back)
	}
	before := Of(model[:probe]...).Stats()
	next := func(has func(*Chunk) bool) int64 {
		if i := slices.IndexFunc(model[probe:], has); i >= 0 {
			return int64(probe + i)
		}
		return int64(len(model))
	}
	if got, want := l.SeekRow(before.Rows), next(func(c *Chunk) bool { return c.Rows > 0 }); got != want {
		t.Fatalf("SeekRow(%d) = %d, want %d", before.Rows, got, want)
	}

	if c := l.At(int64(probe)); c != append(slices.Clip(model), nil)[probe] {
		t.Fatalf("At(%d) = %v", probe, c)
	}
}

func TestSelfConcatenationIsShared(t *testing.T) {
	l := Of(&Chunk{Rows: 1})
	for l.Stats().Chunks < MaxChunks {
		l = l.Concat(l)
	}
	visits := 0
	Distinct([]List{throughDisk(t, l)}, func(*Chunk) { visits++ })
	if visits != 1 {
		t.Fatalf("one chunk came back as %d", visits)
	}
}
