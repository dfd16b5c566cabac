package yt

// TableClient reads and writes static tables.
type TableClient interface {
	sealed
}
