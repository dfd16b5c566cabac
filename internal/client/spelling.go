package client

import "github.com/miniyt/miniyt/internal/typecheck"

// TypeOptions holds a writer's rows to what a cluster would take.
func (*batchSource) TypeOptions() typecheck.Options { return typecheck.Sent() }
