package command

import "time"

// GetStats asks for the sizes of an instance and for counts of its background work.
type GetStats struct {
	Call[Stats] `yson:"-"`
}

// Stats is the answer of [GetStats]. The root package describes its fields.
type Stats struct {
	MemoryBudget  int64 `yson:"memory_budget"`
	MemoryUsed    int64 `yson:"memory_used"`
	MemtableBytes int64 `yson:"memtable_bytes"`
	CacheBytes    int64 `yson:"cache_bytes"`
	CacheMisses   int64 `yson:"cache_misses"`

	DiskBytes int64 `yson:"disk_bytes"`
	Runs      int64 `yson:"runs"`

	Flushes            int64 `yson:"flushes"`
	Compactions        int64 `yson:"compactions"`
	CompactionsRunning int64 `yson:"compactions_running"`
	CompactedBytes     int64 `yson:"compacted_bytes"`

	Stalls    int64         `yson:"stalls"`
	StallTime time.Duration `yson:"stall_time"`
}

func init() { declare[GetStats](Info{Name: "get_instance_statistics", Extra: true}) }
