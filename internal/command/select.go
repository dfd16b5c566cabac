package command

import (
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// SelectRows runs a query over dynamic tables.
type SelectRows struct {
	Call[Rows] `yson:"-"`
	Query      string `yson:"query"`
	// EnableStatistics asks for counts of rows in the response parameters.
	EnableStatistics bool `yson:"enable_statistics,omitempty"`
	yt.SelectRowsOptions
}

// ExplainQuery asks how [SelectRows] would run a query.
type ExplainQuery struct {
	Call[yson.RawValue] `yson:"-"`
	Query               string `yson:"query"`
	yt.SelectRowsOptions
}

func init() {
	tuning := []string{
		"range_expansion_limit", "max_subqueries", "enable_code_cache", "execution_pool", "workload_descriptor",
		"verbose_logging",
	}
	declare[SelectRows](Info{Name: "select_rows", Heavy: true, NoEffect: tuning})
	declare[ExplainQuery](Info{Name: "explain_query", Heavy: true, NoEffect: append(tuning, "verbose_output")})
}
