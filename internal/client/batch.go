package client

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/base/seal"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// batch implements [yt.BatchRequest]. It calls the ordinary method of each command twice: over a
// driver that notes the command, and later over one that hands back the answer.
type batch struct {
	seal.Mark
	calls    Calls
	parts    []command.BatchPart
	settle   []func(command.BatchResult)
	executed bool
}

type response[T any] struct {
	seal.Mark
	result T
	err    error
}

func (r *response[T]) Result() (T, error) { return r.result, r.err }
func (r *response[T]) Error() error       { return r.err }

var (
	errPending  = errs.Generic("The batch has not been executed")
	errExecuted = errs.Generic("The batch has already been executed")
)

// NewBatchRequest implements [yt.ClusterClient].
func (c *Calls) NewBatchRequest() (yt.BatchRequest, error) { return &batch{calls: *c}, nil }

func (b *batch) over(driver func(command.Command) error) *Calls {
	calls := b.calls
	calls.driver = command.DriverFunc(func(_ context.Context, cmd command.Command) error { return driver(cmd) })
	return &calls
}

func enqueue[T any](b *batch, method func(*Calls) (T, error)) (yt.BatchResponse[T], error) {
	if b.executed {
		return nil, errExecuted
	}
	_, err := method(b.over(func(cmd command.Command) error {
		params, err := command.ParamsOf(cmd)
		if err != nil {
			return err
		}
		b.parts = append(b.parts, command.BatchPart{Command: command.InfoOf(cmd).Name, Parameters: params, Input: cmd.Request().Value})
		return errPending
	}))
	if !errors.Is(err, errPending) {
		return nil, err
	}
	r := &response[T]{err: errPending}
	b.settle = append(b.settle, func(result command.BatchResult) {
		r.result, r.err = method(b.over(func(cmd command.Command) error {
			if result.Error != nil {
				return result.Error
			}
			return command.UnmarshalAnswer(cmd, result.Output)
		}))
	})
	return r, nil
}

func enqueueVoid(b *batch, method func(*Calls) error) (yt.VoidBatchResponse, error) {
	return enqueue(b, func(c *Calls) (struct{}, error) { return struct{}{}, method(c) })
}

func (b *batch) ExecuteBatch(ctx context.Context, options *yt.ExecuteBatchOptions) error {
	if b.executed {
		return errExecuted
	}
	b.executed = true
	cmd := &command.ExecuteBatch{Requests: append([]command.BatchPart{}, b.parts...), ExecuteBatchOptions: ptr.Value(options)}
	err := b.calls.do(ctx, cmd)
	if got := len(cmd.Result.Results); err == nil && got != len(b.parts) {
		err = errs.Generic("A batch of %d commands got %d results", len(b.parts), got)
	}
	for i, settle := range b.settle {
		if err != nil {
			settle(command.BatchResult{Error: yterrors.Convert(err)})
		} else {
			settle(cmd.Result.Results[i])
		}
	}
	return err
}

func (b *batch) CreateNode(ctx context.Context, path ypath.YPath, typ yt.NodeType, options *yt.CreateNodeOptions) (yt.BatchResponse[yt.NodeID], error) {
	return enqueue(b, func(c *Calls) (yt.NodeID, error) { return c.CreateNode(ctx, path, typ, options) })
}

func (b *batch) CreateObject(ctx context.Context, typ yt.NodeType, options *yt.CreateObjectOptions) (yt.BatchResponse[yt.NodeID], error) {
	return enqueue(b, func(c *Calls) (yt.NodeID, error) { return c.CreateObject(ctx, typ, options) })
}

func (b *batch) NodeExists(ctx context.Context, path ypath.YPath, options *yt.NodeExistsOptions) (yt.BatchResponse[bool], error) {
	return enqueue(b, func(c *Calls) (bool, error) { return c.NodeExists(ctx, path, options) })
}

func (b *batch) RemoveNode(ctx context.Context, path ypath.YPath, options *yt.RemoveNodeOptions) (yt.VoidBatchResponse, error) {
	return enqueueVoid(b, func(c *Calls) error { return c.RemoveNode(ctx, path, options) })
}

func (b *batch) GetNode(ctx context.Context, path ypath.YPath, result any, options *yt.GetNodeOptions) (yt.VoidBatchResponse, error) {
	return enqueueVoid(b, func(c *Calls) error { return c.GetNode(ctx, path, result, options) })
}

func (b *batch) SetNode(ctx context.Context, path ypath.YPath, value any, options *yt.SetNodeOptions) (yt.VoidBatchResponse, error) {
	return enqueueVoid(b, func(c *Calls) error { return c.SetNode(ctx, path, value, options) })
}

func (b *batch) MultisetAttributes(ctx context.Context, path ypath.YPath, attributes map[string]any, options *yt.MultisetAttributesOptions) (yt.VoidBatchResponse, error) {
	return enqueueVoid(b, func(c *Calls) error { return c.MultisetAttributes(ctx, path, attributes, options) })
}

func (b *batch) ListNode(ctx context.Context, path ypath.YPath, result any, options *yt.ListNodeOptions) (yt.VoidBatchResponse, error) {
	return enqueueVoid(b, func(c *Calls) error { return c.ListNode(ctx, path, result, options) })
}

func (b *batch) CopyNode(ctx context.Context, src, dst ypath.YPath, options *yt.CopyNodeOptions) (yt.BatchResponse[yt.NodeID], error) {
	return enqueue(b, func(c *Calls) (yt.NodeID, error) { return c.CopyNode(ctx, src, dst, options) })
}

func (b *batch) MoveNode(ctx context.Context, src, dst ypath.YPath, options *yt.MoveNodeOptions) (yt.BatchResponse[yt.NodeID], error) {
	return enqueue(b, func(c *Calls) (yt.NodeID, error) { return c.MoveNode(ctx, src, dst, options) })
}

func (b *batch) LinkNode(ctx context.Context, target, link ypath.YPath, options *yt.LinkNodeOptions) (yt.BatchResponse[yt.NodeID], error) {
	return enqueue(b, func(c *Calls) (yt.NodeID, error) { return c.LinkNode(ctx, target, link, options) })
}
