package expr

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// maxMemo bounds a dictionary that is evaluated whole, which nothing can interrupt.
const maxMemo = 64 << 10

// dictMemo holds the result of a step for each string of a dictionary, and last for null.
type dictMemo struct {
	of      *row.Dictionary
	rows    int // seen with this dictionary so far
	ready   bool
	failed  bool
	results row.Vector
	dict    *row.Dictionary // of results, if they are strings

	onlyNullIsNull bool
}

// evalDictionary computes a step through the dictionary of its varying operand, if that pays.
func (ev *Evaluator) evalDictionary(s *step, r *register) bool {
	in := ev.regs[s.operands[s.varying]].cur
	if in.Dict == nil || len(in.Dict.Strs) > min(maxMemo, ev.mostRows) {
		return false
	}
	if r.memo == nil || r.memo.of != in.Dict {
		r.memo = &dictMemo{of: in.Dict}
	}
	m, size := r.memo, len(in.Dict.Strs)
	m.rows += len(in.Codes)
	if !m.ready && m.rows >= size {
		entries := row.Vector{Kind: row.KindString, Strs: slices.Clip(in.Dict.Strs)}
		entries.Append(row.Value{})
		built := ev.w.built
		m.ready, m.failed = true, !ev.kernel(s.e, &m.results, ev.operands(s, size+1, &entries), size+1)
		ev.w.built = built // the results are not of these rows
		if m.results.Kind == row.KindString {
			m.dict = &row.Dictionary{Strs: m.results.Strs}
		}
		if !m.failed && len(m.results.Nulls) > 0 && !slices.Contains(m.results.Nulls[:size], true) {
			m.onlyNullIsNull = m.results.Nulls[size]
		}
	}
	if !m.ready || m.failed {
		return false
	}
	r.cur = &r.buf
	ev.translate(r.cur, in, m)
	return true
}

func (ev *Evaluator) translate(out, in *row.Vector, m *dictMemo) {
	codes, results := in.Codes, m.results
	if len(in.Nulls) > 0 {
		ev.codes = append(ev.codes[:0], codes...)
		codes = ev.codes
		for i, null := range in.Nulls {
			if null {
				codes[i] = uint32(len(in.Dict.Strs))
			}
		}
	} else if m.onlyNullIsNull {
		results.Nulls = nil
	}
	if m.dict == nil {
		out.Gather(&results, codes)
		return
	}
	out.Reset(row.KindString)
	out.Dict, out.Codes = m.dict, append(out.Codes, codes...)
	if len(results.Nulls) > 0 {
		for _, code := range codes {
			out.Nulls = append(out.Nulls, results.Nulls[code])
		}
	}
}
