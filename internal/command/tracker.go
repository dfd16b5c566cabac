package command

import (
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// StartQuery hands a query to the tracker.
type StartQuery struct {
	Call[struct {
		QueryID yt.QueryID `yson:"query_id"`
	}] `yson:"-"`
	Engine yt.QueryEngine   `yson:"engine"`
	Query  *string          `yson:"query"`
	Files  []map[string]any `yson:"files,omitempty"`
	yt.StartQueryOptions
}

// AbortQuery stops a query.
type AbortQuery struct {
	Call[Empty] `yson:"-"`
	QueryID     *yt.QueryID `yson:"query_id"`
	yt.AbortQueryOptions
}

// GetQuery describes a query.
type GetQuery struct {
	Call[yson.RawValue] `yson:"-"`
	QueryID             *yt.QueryID `yson:"query_id"`
	yt.GetQueryOptions
}

// ListQueries describes a page of queries.
type ListQueries struct {
	Call[yson.RawValue] `yson:"-"`
	// SortOrder is "ascending", "descending" or, by default, "cursor".
	SortOrder string `yson:"sort_order,omitempty"`
	// FullText makes the filter a list of words, of which a query must have one. ByPrefix lets it be the start of a word.
	FullText bool `yson:"use_full_text_search,omitempty"`
	ByPrefix bool `yson:"search_by_token_prefix,omitempty"`
	// Tutorials lists the queries that are annotated as such, and no others.
	Tutorials bool `yson:"tutorial_filter,omitempty"`
	yt.ListQueriesOptions
}

// GetQueryResult describes a result.
type GetQueryResult struct {
	Call[yt.QueryResult] `yson:"-"`
	QueryID              *yt.QueryID `yson:"query_id"`
	ResultIndex          int64       `yson:"result_index"`
	yt.GetQueryResultOptions
}

// ReadQueryResult returns the rows of a result.
type ReadQueryResult struct {
	Call[Rows]  `yson:"-"`
	QueryID     *yt.QueryID `yson:"query_id"`
	ResultIndex int64       `yson:"result_index"`
	yt.ReadQueryResultOptions
}

// AlterQuery changes what is said about a query.
type AlterQuery struct {
	Call[Empty] `yson:"-"`
	QueryID     *yt.QueryID `yson:"query_id"`
	yt.AlterQueryOptions
}

// GetQueryTrackerInfo describes the tracker.
type GetQueryTrackerInfo struct {
	Call[yt.QueryTrackerInfo] `yson:"-"`
	yt.GetQueryTrackerInfoOptions
}

func init() {
	stage := []string{"stage"}
	declare[StartQuery](Info{Name: "start_query", Only: V4, Volatile: true, NoEffect: []string{"stage", "secrets"}})
	declare[AbortQuery](Info{Name: "abort_query", Only: V4, Volatile: true, NoEffect: stage})
	declare[GetQuery](Info{Name: "get_query", Only: V4, NoEffect: stage})
	declare[ListQueries](Info{Name: "list_queries", Only: V4, NoEffect: stage})
	declare[GetQueryResult](Info{Name: "get_query_result", Only: V4, NoEffect: stage})
	declare[ReadQueryResult](Info{Name: "read_query_result", Only: V4, Heavy: true, Streams: true, NoEffect: stage})
	declare[AlterQuery](Info{Name: "alter_query", Only: V4, Volatile: true, NoEffect: stage})
	declare[GetQueryTrackerInfo](Info{Name: "get_query_tracker_info", Only: V4, NoEffect: []string{"stage", "settings"}})
}
