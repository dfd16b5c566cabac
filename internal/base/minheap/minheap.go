// Package minheap keeps the least item of a slice first, as a merge of sorted runs needs. It does
// what container/heap does, without a call through an interface for each comparison and swap.
package minheap

// Order arranges h as a heap.
func Order[T any](h []T, before func(a, b T) bool) {
	for i := len(h)/2 - 1; i >= 0; i-- {
		sink(h, i, before)
	}
}

// Fix restores a heap whose first item has changed.
func Fix[T any](h []T, before func(a, b T) bool) { sink(h, 0, before) }

// Pop returns a heap without its first item.
func Pop[T any](h []T, before func(a, b T) bool) []T {
	last := len(h) - 1
	h[0] = h[last]
	sink(h[:last], 0, before)
	return h[:last]
}

func sink[T any](h []T, i int, before func(a, b T) bool) {
	for 2*i+1 < len(h) {
		child := 2*i + 1
		if child+1 < len(h) && before(h[child+1], h[child]) {
			child++
		}
		if !before(h[child], h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
		i = child
	}
}
