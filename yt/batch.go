package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/ypath"
)

// BatchRequest collects light commands and sends them as one. They are not atomic and run in no
// set order. Each method takes what its namesake of [Client] takes, and returns a response that is
// ready after ExecuteBatch. One goroutine uses a batch, once.
type BatchRequest interface {
	sealed
	CreateNode(ctx context.Context, path ypath.YPath, typ NodeType, options *CreateNodeOptions) (BatchResponse[NodeID], error)
	CreateObject(ctx context.Context, typ NodeType, options *CreateObjectOptions) (BatchResponse[NodeID], error)
	NodeExists(ctx context.Context, path ypath.YPath, options *NodeExistsOptions) (BatchResponse[bool], error)
	RemoveNode(ctx context.Context, path ypath.YPath, options *RemoveNodeOptions) (VoidBatchResponse, error)
	GetNode(ctx context.Context, path ypath.YPath, result any, options *GetNodeOptions) (VoidBatchResponse, error)
	SetNode(ctx context.Context, path ypath.YPath, value any, options *SetNodeOptions) (VoidBatchResponse, error)
	MultisetAttributes(ctx context.Context, path ypath.YPath, attributes map[string]any, options *MultisetAttributesOptions) (VoidBatchResponse, error)
	ListNode(ctx context.Context, path ypath.YPath, result any, options *ListNodeOptions) (VoidBatchResponse, error)
	CopyNode(ctx context.Context, src, dst ypath.YPath, options *CopyNodeOptions) (BatchResponse[NodeID], error)
	MoveNode(ctx context.Context, src, dst ypath.YPath, options *MoveNodeOptions) (BatchResponse[NodeID], error)
	LinkNode(ctx context.Context, target, link ypath.YPath, options *LinkNodeOptions) (BatchResponse[NodeID], error)

	// ExecuteBatch sends the commands. It fails only if the whole request does; each response has
	// its own error.
	ExecuteBatch(ctx context.Context, options *ExecuteBatchOptions) error
}

// VoidBatchResponse is the outcome of a batched command that has no result.
type VoidBatchResponse interface {
	sealed
	// Error returns the command's error, or one that says that the batch has not been executed.
	Error() error
}

// BatchResponse is the outcome of a batched command.
type BatchResponse[T any] interface {
	VoidBatchResponse
	// Result returns what the command's method would have.
	Result() (T, error)
}

// ExecuteBatchOptions are the options of [BatchRequest.ExecuteBatch].
type ExecuteBatchOptions struct {
	// Concurrency bounds how many of the commands a cluster runs at once.
	Concurrency *int `yson:"concurrency,omitempty"`
	*MutatingOptions
}
