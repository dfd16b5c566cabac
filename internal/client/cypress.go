package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// CreateNode implements [yt.CypressClient].
func (c *Calls) CreateNode(ctx context.Context, path ypath.YPath, typ yt.NodeType, options *yt.CreateNodeOptions) (yt.NodeID, error) {
	cmd := &command.Create{Path: command.PathOf(path), Type: typ, CreateNodeOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.ID(), err
}

// CreateObject implements [yt.CypressClient].
func (c *Calls) CreateObject(ctx context.Context, typ yt.NodeType, options *yt.CreateObjectOptions) (yt.NodeID, error) {
	o := ptr.Value(options)
	return c.CreateNode(ctx, nil, typ, &yt.CreateNodeOptions{
		IgnoreExisting: o.IgnoreExisting, Attributes: o.Attributes,
		MutatingOptions: o.MutatingOptions, PrerequisiteOptions: o.PrerequisiteOptions,
	})
}

// NodeExists implements [yt.CypressClient].
func (c *Calls) NodeExists(ctx context.Context, path ypath.YPath, options *yt.NodeExistsOptions) (bool, error) {
	cmd := &command.Exists{Path: command.PathOf(path), NodeExistsOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.Value, err
}

// RemoveNode implements [yt.CypressClient].
func (c *Calls) RemoveNode(ctx context.Context, path ypath.YPath, options *yt.RemoveNodeOptions) error {
	return c.do(ctx, &command.Remove{Path: command.PathOf(path), RemoveNodeOptions: ptr.Value(options)})
}

// GetNode implements [yt.CypressClient].
func (c *Calls) GetNode(ctx context.Context, path ypath.YPath, result any, options *yt.GetNodeOptions) error {
	cmd := &command.Get{GetNodeOptions: ptr.Value(options)}
	cmd.Path, cmd.Filter = command.PathOf(path), command.AttributeFilter{Keys: cmd.Attributes, Paths: cmd.AttributePaths}
	return c.doReading(ctx, cmd, &cmd.Reading, result)
}

// ListNode implements [yt.CypressClient].
func (c *Calls) ListNode(ctx context.Context, path ypath.YPath, result any, options *yt.ListNodeOptions) error {
	cmd := &command.List{ListNodeOptions: ptr.Value(options)}
	cmd.Path, cmd.Filter = command.PathOf(path), command.AttributeFilter{Keys: cmd.Attributes, Paths: cmd.AttributePaths}
	return c.doReading(ctx, cmd, &cmd.Reading, result)
}

func (c *Calls) doReading(ctx context.Context, cmd command.Command, reading *command.Reading, result any) error {
	if err := c.do(ctx, cmd); err != nil {
		return err
	}
	if err := yson.Unmarshal(reading.Result.Value, result); err != nil {
		return errs.Generic("Error decoding the value of %s: %w", reading.Path.Given.YPath(), err)
	}
	return nil
}

// SetNode implements [yt.CypressClient].
func (c *Calls) SetNode(ctx context.Context, path ypath.YPath, value any, options *yt.SetNodeOptions) error {
	return c.doWithValue(ctx, &command.Set{Path: command.PathOf(path), SetNodeOptions: ptr.Value(options)}, value)
}

// MultisetAttributes implements [yt.CypressClient].
func (c *Calls) MultisetAttributes(ctx context.Context, path ypath.YPath, attributes map[string]any, options *yt.MultisetAttributesOptions) error {
	return c.doWithValue(ctx, &command.MultisetAttributes{
		Path: command.PathOf(path), MultisetAttributesOptions: ptr.Value(options),
	}, attributes)
}

func (c *Calls) doWithValue(ctx context.Context, cmd command.Command, value any) (err error) {
	if cmd.Request().Value, err = yson.MarshalFormat(value, yson.FormatBinary); err != nil {
		return errs.Generic("Error encoding the value: %w", err)
	}
	return c.do(ctx, cmd)
}

// CopyNode implements [yt.CypressClient].
func (c *Calls) CopyNode(ctx context.Context, src, dst ypath.YPath, options *yt.CopyNodeOptions) (yt.NodeID, error) {
	cmd := &command.Copy{Source: command.PathOf(src), Destination: command.PathOf(dst), CopyNodeOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.NodeID, err
}

// MoveNode implements [yt.CypressClient].
func (c *Calls) MoveNode(ctx context.Context, src, dst ypath.YPath, options *yt.MoveNodeOptions) (yt.NodeID, error) {
	cmd := &command.Move{Source: command.PathOf(src), Destination: command.PathOf(dst), MoveNodeOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.NodeID, err
}

// LinkNode implements [yt.CypressClient].
func (c *Calls) LinkNode(ctx context.Context, target, link ypath.YPath, options *yt.LinkNodeOptions) (yt.NodeID, error) {
	cmd := &command.Link{Target: command.PathOf(target), Link: command.PathOf(link), LinkNodeOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.NodeID, err
}
