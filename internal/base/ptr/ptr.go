// Package ptr reads optional values, which options and parameters hold by pointer.
package ptr

// Or returns what p points to, or otherwise if p is nil.
func Or[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

// Value returns what p points to, or the zero value if p is nil.
func Value[T any](p *T) (zero T) { return Or(p, zero) }
