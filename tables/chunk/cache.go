package chunk

import "github.com/miniyt/miniyt/internal/base/cache"

// Cache keeps segments that were read from disk. It holds them weakly, so those of a deleted chunk are
// freed with it.
type Cache = cache.Cache

// slot is where a column holds a segment.
type slot = cache.Slot[segment]
