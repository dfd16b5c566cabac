package yt

import "context"

// ClusterClient has the commands that concern no one node.
type ClusterClient interface {
	sealed
	// GenerateTimestamp returns a timestamp above every earlier one.
	GenerateTimestamp(ctx context.Context, options *GenerateTimestampOptions) (Timestamp, error)
	// NewBatchRequest returns an empty batch.
	NewBatchRequest() (BatchRequest, error)
}

// GenerateTimestampOptions are the options of [ClusterClient.GenerateTimestamp].
type GenerateTimestampOptions struct{}
