package yt

// DynamicTableClient works with dynamic tables and queues.
type DynamicTableClient interface {
	sealed
}
