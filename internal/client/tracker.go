package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// StartQuery implements [yt.QueryTrackerClient].
func (c *Client) StartQuery(ctx context.Context, engine yt.QueryEngine, query string, options *yt.StartQueryOptions) (yt.QueryID, error) {
	cmd := &command.StartQuery{Engine: engine, Query: &query, StartQueryOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.QueryID, err
}

// AbortQuery implements [yt.QueryTrackerClient].
func (c *Client) AbortQuery(ctx context.Context, id yt.QueryID, options *yt.AbortQueryOptions) error {
	return c.do(ctx, &command.AbortQuery{QueryID: &id, AbortQueryOptions: ptr.Value(options)})
}

// GetQuery implements [yt.QueryTrackerClient].
func (c *Client) GetQuery(ctx context.Context, id yt.QueryID, options *yt.GetQueryOptions) (*yt.Query, error) {
	cmd := &command.GetQuery{QueryID: &id, GetQueryOptions: ptr.Value(options)}
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	query := new(yt.Query)
	return resultOrNil(query, yson.Unmarshal(cmd.Result, query))
}

// ListQueries implements [yt.QueryTrackerClient].
func (c *Client) ListQueries(ctx context.Context, options *yt.ListQueriesOptions) (*yt.ListQueriesResult, error) {
	cmd := &command.ListQueries{ListQueriesOptions: ptr.Value(options)}
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	page := new(yt.ListQueriesResult)
	return resultOrNil(page, yson.Unmarshal(cmd.Result, page))
}

// GetQueryResult implements [yt.QueryTrackerClient].
func (c *Client) GetQueryResult(
	ctx context.Context, id yt.QueryID, resultIndex int64, options *yt.GetQueryResultOptions,
) (*yt.QueryResult, error) {
	cmd := &command.GetQueryResult{QueryID: &id, ResultIndex: resultIndex, GetQueryResultOptions: ptr.Value(options)}
	return resultOrNil(&cmd.Result, c.do(ctx, cmd))
}

// ReadQueryResult implements [yt.QueryTrackerClient].
func (c *Client) ReadQueryResult(
	ctx context.Context, id yt.QueryID, resultIndex int64, options *yt.ReadQueryResultOptions,
) (yt.TableReader, error) {
	return c.read(ctx, &command.ReadQueryResult{QueryID: &id, ResultIndex: resultIndex, ReadQueryResultOptions: ptr.Value(options)})
}

// AlterQuery implements [yt.QueryTrackerClient].
func (c *Client) AlterQuery(ctx context.Context, id yt.QueryID, options *yt.AlterQueryOptions) error {
	return c.do(ctx, &command.AlterQuery{QueryID: &id, AlterQueryOptions: ptr.Value(options)})
}

// GetQueryTrackerInfo implements [yt.QueryTrackerClient].
func (c *Client) GetQueryTrackerInfo(ctx context.Context, options *yt.GetQueryTrackerInfoOptions) (*yt.QueryTrackerInfo, error) {
	cmd := &command.GetQueryTrackerInfo{GetQueryTrackerInfoOptions: ptr.Value(options)}
	return resultOrNil(&cmd.Result, c.do(ctx, cmd))
}
