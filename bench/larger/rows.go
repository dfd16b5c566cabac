package main

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// shape is a kind of keys, rows and access.
type shape struct {
	Name              string
	Composite, Skewed bool
	Least, Most       int // the bytes of a row's text
}

var shapes = []shape{
	{Name: "integer keys, 100 B, even", Least: 100, Most: 100},
	{Name: "composite keys, 100 B to 2 KB, skewed", Composite: true, Skewed: true, Least: 100, Most: 2000},
}

// groupRows is how many rows have one prefix.
const groupRows = 50

// key is a row's key. Under integer keys, the group is the high bits of ID and Owner is empty.
type key struct {
	Owner string
	ID    int64
}

type record struct {
	key
	Count int64
	Text  string
}

func mix(n int) uint64 {
	x := uint64(n+1) * 0x9e3779b97f4a7c15
	x ^= x >> 32
	return x * 0xd1342543de82ef95
}

// keyOf scatters the groups over the space of keys.
func (s shape) keyOf(row int) key {
	group, member := mix(row/groupRows), int64(row%groupRows)
	if s.Composite {
		return key{fmt.Sprintf("user-%016x@example.com", group), member}
	}
	return key{ID: int64(group>>9<<8) + member}
}

// prose is random words, so that a piece of it compresses about as text does.
var prose = func() string {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for len(text) < 1<<20 {
		text = fmt.Appendf(text, "%x ", mix(int(math.Pow(5000, random.Float64())))>>36)
	}
	return string(text)
}()

func (s shape) rowOf(row int) record {
	share := float64(mix(row)>>40) / (1 << 24)
	size := int(float64(s.Least) * math.Pow(float64(s.Most)/float64(s.Least), share))
	return record{key: s.keyOf(row), Text: prose[mix(row)>>20%uint64(len(prose)-size):][:size]}
}

// rowsIn returns how many rows take about so many bytes: whole groups, and at least a few.
func (s shape) rowsIn(bytes int) int {
	const sample = 1000
	size := 0
	for i := range sample {
		r := s.rowOf(i)
		size += len(r.Owner) + len(r.Text) + 16
	}
	return max(bytes*sample/size/groupRows, 4) * groupRows
}

// pick returns a row. Under skew, the chance of a group falls with its rank, as Zipf's law has it.
func (s shape) pick(random *rand.Rand, rows int) int {
	if !s.Skewed {
		return random.IntN(rows)
	}
	group := int(math.Pow(float64(rows/groupRows), random.Float64())) - 1
	return group*groupRows + random.IntN(groupRows)
}
