package sqlfn

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// maxCells bounds the product of the lengths of two strings, which is the work of comparing them.
const maxCells = 1 << 22

// distance makes a function of two strings that is too slow for a kernel, which nothing can interrupt.
func distance[R fn.Native](name string, measure func(s, t string) R) binder {
	f := fn.Try2(name, func(s, t string) (result R, _ error) {
		if int64(len(s)+1)*int64(len(t)+1) > maxCells {
			return result, errs.Generic("The strings are too long for %s: the product of their lengths is over %d", name, maxCells)
		}
		return measure(s, t), nil
	})
	f.Vector = nil
	return overloads(f)
}

func differs(a, b byte) int32 {
	if a == b {
		return 0
	}
	return 1
}

func levenshtein(s, t string) int64 {
	costs := make([]int32, len(t)+1) // of turning what is done of s into each start of t
	for j := range costs {
		costs[j] = int32(j)
	}
	for i := range len(s) {
		diagonal := costs[0]
		costs[0]++
		for j := range len(t) {
			cost := min(diagonal+differs(s[i], t[j]), costs[j]+1, costs[j+1]+1)
			diagonal, costs[j+1] = costs[j+1], cost
		}
	}
	return int64(costs[len(t)])
}

// damerauLevenshtein is Lowrance and Wagner's method, which lets edits come between swapped bytes.
func damerauLevenshtein(s, t string) int64 {
	width := len(t) + 1
	costs := make([]int32, (len(s)+1)*width)
	var lastInS [256]int // the last row of each byte so far
	for i := 0; i <= len(s); i++ {
		lastMatch := 0
		for j := 0; j <= len(t); j++ {
			if i == 0 || j == 0 {
				costs[i*width+j] = int32(i + j)
				continue
			}
			cost := min(costs[(i-1)*width+j-1]+differs(s[i-1], t[j-1]), costs[i*width+j-1]+1, costs[(i-1)*width+j]+1)
			if k := lastInS[t[j-1]]; k > 0 && lastMatch > 0 {
				cost = min(cost, costs[(k-1)*width+lastMatch-1]+int32(i-k+j-lastMatch-1))
			}
			if s[i-1] == t[j-1] {
				lastMatch = j
			}
			costs[i*width+j] = cost
		}
		if i > 0 {
			lastInS[s[i-1]] = i
		}
	}
	return int64(costs[len(costs)-1])
}

func hamming(s, t string) (count int64, _ error) {
	if len(s) != len(t) || s == "" {
		return 0, errs.Generic("hamming takes two strings of one length, which is not 0")
	}
	for i := range len(s) {
		count += int64(differs(s[i], t[i]))
	}
	return count, nil
}

func jaccard(s, t string) (float64, error) {
	if s == "" || t == "" {
		return 0, errs.Generic("jaccard takes strings that are not empty")
	}
	var seen [256]uint8 // a bit for each of the strings
	for bit, text := range [...]string{s, t} {
		for i := range len(text) {
			seen[text[i]] |= 1 << bit
		}
	}
	var count [4]float64
	for _, bits := range seen {
		count[bits]++
	}
	return count[3] / (count[1] + count[2] + count[3]), nil
}

func jaro(s, t string) float64 {
	reach := max(max(len(s), len(t))/2-1, 0)
	taken := make([]bool, len(t))
	var common []byte // in the order of s
	for i := range len(s) {
		for j := max(i-reach, 0); j < min(i+reach+1, len(t)); j++ {
			if !taken[j] && s[i] == t[j] {
				taken[j] = true
				common = append(common, s[i])
				break
			}
		}
	}
	if len(common) == 0 {
		return 0
	}
	m, misplaced := float64(len(common)), int32(0)
	for j := range taken {
		if taken[j] {
			misplaced += differs(t[j], common[0])
			common = common[1:]
		}
	}
	return (m/float64(len(s)) + m/float64(len(t)) + (m-float64(misplaced/2))/m) / 3
}

func jaroWinkler(s, t string) float64 {
	const threshold, mostShared, weight = 0.7, 4, 0.1
	similarity, shared := jaro(s, t), 0
	for similarity > threshold && shared < min(mostShared, len(s), len(t)) && s[shared] == t[shared] {
		shared++
	}
	return similarity + float64(shared)*weight*(1-similarity)
}
