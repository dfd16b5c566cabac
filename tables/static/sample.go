package static

import (
	"math/rand/v2"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/tables/chunk"
)

// Sample keeps each row with some probability. The choice depends only on the seed and the row's place,
// so a job or a read that starts again sees the same rows.
type Sample struct {
	Rate float64 `yson:"rate"`
	Seed uint64  `yson:"seed"`
}

// NewSample returns the sample of the settings sampling_rate and sampling_seed, either of which may be
// nil. It returns nil if every row is kept.
func NewSample(rate *float64, seed *uint64) (*Sample, error) {
	switch {
	case rate == nil || *rate == 1:
		return nil, nil
	case !(*rate >= 0 && *rate < 1): // NaN too
		return nil, errs.Generic("Validation failed at sampling_rate: expected a value in [0, 1], found %v", *rate)
	case seed == nil:
		return &Sample{Rate: *rate, Seed: rand.Uint64()}, nil
	}
	return &Sample{Rate: *rate, Seed: *seed}, nil
}

// Keeps reports whether the row with an index, in one of several tables or tablets, is in the sample.
func (s *Sample) Keeps(part, index int64) bool {
	const bits = 53
	hash := scramble(scramble(scramble(s.Seed)+uint64(part)) + uint64(index))
	return float64(hash>>(64-bits)) < s.Rate*(1<<bits)
}

// scramble is the output function of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// SampleBlocks returns the selected rows of those blocks that a sample keeps.
func (s *Selection) SampleBlocks(sample *Sample) (*Selection, error) {
	kept := *s
	kept.Spans = nil
	for _, span := range s.Spans {
		for before, c := range s.Table.Chunks.From(s.Table.Chunks.SeekRow(span.From)) {
			if before.Rows >= span.To {
				break
			}
			blocks, err := chunk.Blocks(c)
			if err != nil {
				return nil, err
			}
			for _, b := range blocks {
				rows := chunk.Span{From: max(span.From, before.Rows+b.From), To: min(span.To, before.Rows+b.To)}
				if rows.From < rows.To && sample.Keeps(0, before.Rows+b.From) {
					kept.Spans = append(kept.Spans, Span{rows, span.Range})
				}
			}
		}
	}
	return &kept, nil
}
