// Package jobstats sums up the numbers that describe jobs: the built-in ones, and those that a job reports.
//
// This package is miniyt's own, and may change in any release.
package jobstats

import (
	"maps"
	"strings"
)

// separator joins the keys of a name. Any other byte may be in a key.
const separator = "\x01"

const customPrefix = "custom" + separator

// Name returns the name of the statistic at a path of keys.
func Name(keys ...string) string { return strings.Join(keys, separator) }

// Summary describes the samples of one statistic.
type Summary struct {
	Count int64 `yson:"count"`
	Sum   int64 `yson:"sum"`
	Min   int64 `yson:"min"`
	Max   int64 `yson:"max"`
	Last  int64 `yson:"last"`
}

// plus returns the summary of both, of which later has samples.
func (s Summary) plus(later Summary) Summary {
	if s.Count == 0 {
		return later
	}
	return Summary{s.Count + later.Count, s.Sum + later.Sum, min(s.Min, later.Min), max(s.Max, later.Max), later.Last}
}

// Set is statistics by [Name]. No name is a prefix of another, so they make a tree.
type Set map[string]Summary

// Add adds a sample.
func (s Set) Add(name string, value int64) {
	s[name] = s[name].plus(Summary{1, value, value, value, value})
}

// Tree returns the statistics as nested maps.
func (s Set) Tree() map[string]any {
	tree := map[string]any{}
	for name, summary := range s {
		parent, key := place(tree, name)
		parent[key] = summary
	}
	return tree
}

// place returns the map of a tree that holds a name, and its key there.
func place(tree map[string]any, name string) (parent map[string]any, key string) {
	key, rest, nested := strings.Cut(name, separator)
	if !nested {
		return tree, key
	}
	child, made := tree[key].(map[string]any)
	if !made {
		child = map[string]any{}
		tree[key] = child
	}
	return place(child, rest)
}

// names finds those that cannot be in one tree. It holds true for a name, and false for a prefix of one.
type names map[string]bool

// add reports whether name fits among the others, and if so adds it.
func (n names) add(name string) bool {
	if whole, known := n[name]; known {
		return whole
	}
	prefixes := names{}
	for i := range len(name) {
		if name[i] != separator[0] {
			continue
		}
		if n[name[:i]] {
			return false
		}
		prefixes[name[:i]] = false
	}
	maps.Copy(n, prefixes)
	n[name] = true
	return true
}
