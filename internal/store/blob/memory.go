package blob

// InMemory reports whether reading the blob lends its bytes, and costs no I/O.
func (b Blob) InMemory() bool { return b.file == nil }
