package yt

// FileClient reads and writes files.
type FileClient interface {
	sealed
}
