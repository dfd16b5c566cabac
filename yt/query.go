package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// QueryTrackerClient starts queries, and reads the results that the cluster keeps.
type QueryTrackerClient interface {
	sealed
	// StartQuery returns without waiting for the query. A fault in its text fails the query, and not this call.
	StartQuery(ctx context.Context, engine QueryEngine, query string, options *StartQueryOptions) (QueryID, error)
	// AbortQuery stops a query that has not finished.
	AbortQuery(ctx context.Context, id QueryID, options *AbortQueryOptions) error
	// GetQuery describes a query.
	GetQuery(ctx context.Context, id QueryID, options *GetQueryOptions) (*Query, error)
	// ListQueries describes the queries that the caller may see, by default the newest first.
	ListQueries(ctx context.Context, options *ListQueriesOptions) (*ListQueriesResult, error)
	// GetQueryResult describes one result of a completed query. They are numbered from 0.
	GetQueryResult(ctx context.Context, id QueryID, resultIndex int64, options *GetQueryResultOptions) (*QueryResult, error)
	// ReadQueryResult returns its rows.
	ReadQueryResult(ctx context.Context, id QueryID, resultIndex int64, options *ReadQueryResultOptions) (TableReader, error)
	// AlterQuery changes the annotations of a query, or who may see it.
	AlterQuery(ctx context.Context, id QueryID, options *AlterQueryOptions) error
	// GetQueryTrackerInfo describes the tracker.
	GetQueryTrackerInfo(ctx context.Context, options *GetQueryTrackerInfoOptions) (*QueryTrackerInfo, error)
}

// QueryID identifies a query of the tracker.
type QueryID guid.GUID

// String prints the id as four hex groups.
func (id QueryID) String() string { return guid.GUID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id QueryID) MarshalText() ([]byte, error) { return guid.GUID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *QueryID) UnmarshalText(text []byte) error { return (*guid.GUID)(id).UnmarshalText(text) }

// QueryEngine names the language of a query.
type QueryEngine string

// The engines. In miniyt, a query of the last three fails unless a test has given its answer.
const (
	QueryEngineQL   QueryEngine = "ql"
	QueryEngineYQL  QueryEngine = "yql"
	QueryEngineCHYT QueryEngine = "chyt"
	QueryEngineSPYT QueryEngine = "spyt"
	QueryEngineMock QueryEngine = "mock"
)

// QueryState is how far a query has come.
type QueryState string

// The states of a query.
const (
	QueryStateDraft      QueryState = "draft"
	QueryStatePending    QueryState = "pending"
	QueryStateRunning    QueryState = "running"
	QueryStateAborting   QueryState = "aborting"
	QueryStateAborted    QueryState = "aborted"
	QueryStateCompleting QueryState = "completing"
	QueryStateCompleted  QueryState = "completed"
	QueryStateFailing    QueryState = "failing"
	QueryStateFailed     QueryState = "failed"
)

// IsFinished reports whether a query in this state has completed, failed or been aborted.
func (s QueryState) IsFinished() bool {
	return s == QueryStateCompleted || s == QueryStateFailed || s == QueryStateAborted
}

// OperationSortDirection is the way in which a list runs through time.
type OperationSortDirection string

// The directions.
const (
	SortDirectionPast   OperationSortDirection = "past"
	SortDirectionFuture OperationSortDirection = "future"
)

// QueryTrackerOptions choose among the trackers of a cluster. In miniyt every stage is the same one.
type QueryTrackerOptions struct {
	Stage *string `yson:"stage,omitempty"`
}

// StartQueryOptions are those of [QueryTrackerClient.StartQuery].
type StartQueryOptions struct {
	// Settings is a map for the engine, and Annotations one for people.
	Settings    any `yson:"settings,omitempty"`
	Annotations any `yson:"annotations,omitempty"`
	// Draft stores the query, and does not run it.
	Draft *bool `yson:"draft,omitempty"`
	// AccessControlObject or AccessControlObjects name the objects of the namespace "queries" that share the query.
	AccessControlObject  *string   `yson:"access_control_object,omitempty"`
	AccessControlObjects *[]string `yson:"access_control_objects,omitempty"`

	*QueryTrackerOptions
}

// AbortQueryOptions are those of [QueryTrackerClient.AbortQuery].
type AbortQueryOptions struct {
	// AbortMessage joins the query's error.
	AbortMessage *string `yson:"message,omitempty"`

	*QueryTrackerOptions
}

// GetQueryOptions are those of [QueryTrackerClient.GetQuery].
type GetQueryOptions struct {
	// Attributes, if set, are the only ones to return.
	Attributes []string `yson:"attributes,omitempty"`

	*QueryTrackerOptions
}

// ListQueriesOptions are those of [QueryTrackerClient.ListQueries].
type ListQueriesOptions struct {
	// FromTime and ToTime bound the start time, and take in their ends.
	FromTime *yson.Time `yson:"from_time,omitempty"`
	ToTime   *yson.Time `yson:"to_time,omitempty"`
	// CursorTime is the start time beyond which the page begins.
	CursorTime      *yson.Time              `yson:"cursor_time,omitempty"`
	CursorDirection *OperationSortDirection `yson:"cursor_direction,omitempty"`

	UserFilter   *string      `yson:"user,omitempty"`
	StateFilter  *QueryState  `yson:"state,omitempty"`
	EngineFilter *QueryEngine `yson:"engine,omitempty"`
	// SubstrFilter is a part of the text, of the annotations or of the names of the access control objects.
	SubstrFilter *string `yson:"filter,omitempty"`
	// Limit is 100 by default.
	Limit      *int     `yson:"limit,omitempty"`
	Attributes []string `yson:"attributes,omitempty"`

	*QueryTrackerOptions
}

// GetQueryResultOptions are those of [QueryTrackerClient.GetQueryResult].
type GetQueryResultOptions struct {
	*QueryTrackerOptions
}

// ReadQueryResultOptions are those of [QueryTrackerClient.ReadQueryResult].
type ReadQueryResultOptions struct {
	// Columns, if set, are the only ones to read.
	Columns []string `yson:"columns,omitempty"`
	// LowerRowIndex is the first row, and UpperRowIndex the one after the last.
	LowerRowIndex *int64 `yson:"lower_row_index,omitempty"`
	UpperRowIndex *int64 `yson:"upper_row_index,omitempty"`

	*QueryTrackerOptions
}

// AlterQueryOptions are those of [QueryTrackerClient.AlterQuery]. What is set replaces the old value whole.
type AlterQueryOptions struct {
	Annotations          any       `yson:"annotations,omitempty"`
	AccessControlObject  *string   `yson:"access_control_object,omitempty"`
	AccessControlObjects *[]string `yson:"access_control_objects,omitempty"`

	*QueryTrackerOptions
}

// GetQueryTrackerInfoOptions are those of [QueryTrackerClient.GetQueryTrackerInfo].
type GetQueryTrackerInfoOptions struct {
	// Attributes, if set, are the only ones to fill in.
	Attributes []string `yson:"attributes,omitempty"`

	*QueryTrackerOptions
}

// Query describes a query. A field is nil if it was not asked for, or has no value yet.
type Query struct {
	ID                   QueryID         `yson:"id,omitzero"`
	Engine               *QueryEngine    `yson:"engine,omitempty"`
	Query                *string         `yson:"query,omitempty"`
	Files                yson.RawValue   `yson:"files,omitempty"`
	StartTime            *yson.Time      `yson:"start_time,omitempty"`
	FinishTime           *yson.Time      `yson:"finish_time,omitempty"`
	Settings             yson.RawValue   `yson:"settings,omitempty"`
	User                 *string         `yson:"user,omitempty"`
	AccessControlObject  *string         `yson:"access_control_object,omitempty"`
	AccessControlObjects *[]string       `yson:"access_control_objects,omitempty"`
	State                *QueryState     `yson:"state,omitempty"`
	ResultCount          *int64          `yson:"result_count,omitempty"`
	Progress             yson.RawValue   `yson:"progress,omitempty"`
	Err                  *yterrors.Error `yson:"error,omitempty"`
	Annotations          yson.RawValue   `yson:"annotations,omitempty"`
}

// ListQueriesResult is a page of queries.
type ListQueriesResult struct {
	Queries []Query `yson:"queries"`
	// Incomplete says that more queries lie beyond the page.
	Incomplete bool      `yson:"incomplete"`
	Timestamp  Timestamp `yson:"timestamp"`
}

// QueryResult describes a result.
type QueryResult struct {
	ID          QueryID         `yson:"id"`
	ResultIndex int64           `yson:"result_index"`
	Err         *yterrors.Error `yson:"error,omitempty"`
	Schema      schema.Schema   `yson:"schema"`
	// IsTruncated says that the query gave more rows than were kept.
	IsTruncated    bool           `yson:"is_truncated"`
	DataStatistics DataStatistics `yson:"data_statistics"`
}

// DataStatistics measures the rows of a result.
type DataStatistics struct {
	RowCount   int64 `yson:"row_count"`
	DataWeight int64 `yson:"data_weight"`
}

// QueryTrackerInfo describes a tracker.
type QueryTrackerInfo struct {
	QueryTrackerStage    string          `yson:"query_tracker_stage"`
	ClusterName          string          `yson:"cluster_name"`
	SupportedFeatures    map[string]bool `yson:"supported_features"`
	AccessControlObjects []string        `yson:"access_control_objects"`
	Clusters             []string        `yson:"clusters"`
	EnginesInfo          map[string]any  `yson:"engines_info"`
}
