package yt

// TableReader yields the rows of a read, a look-up or a query. One goroutine uses it at a time.
type TableReader interface {
	sealed
	// Next moves to the next row. It returns false after the last one or an error, and then
	// releases the reader.
	Next() bool
	// Scan zeroes the value that target points to and decodes the current row into it. A kept
	// missing row leaves it zero, which for a pointer is nil.
	Scan(target any) error
	// Err returns the error that ended the rows, if any.
	Err() error
	// Close releases a reader that was not read to its end. It may be called again.
	Close() error
}
