package yt

// OperationClient runs operations and inspects their jobs.
type OperationClient interface {
	sealed
}
