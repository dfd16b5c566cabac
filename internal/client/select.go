package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// SelectRows implements [yt.SelectClient].
func (c *Calls) SelectRows(ctx context.Context, query string, options *yt.SelectRowsOptions) (yt.TableReader, error) {
	cmd := &command.SelectRows{Query: query, SelectRowsOptions: ptr.Value(options)}
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	return newReader(cmd.Result), nil
}

// ExplainQuery implements [yt.SelectClient].
func (c *Calls) ExplainQuery(ctx context.Context, query string, options *yt.SelectRowsOptions) (yson.RawValue, error) {
	cmd := &command.ExplainQuery{Query: query, SelectRowsOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}
