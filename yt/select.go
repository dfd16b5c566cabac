package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/yson"
)

// SelectClient queries dynamic tables. The language looks like SQL and is not: see docs/select-rows.md.
type SelectClient interface {
	sealed

	// SelectRows runs a query over mounted dynamic tables.
	SelectRows(ctx context.Context, query string, options *SelectRowsOptions) (TableReader, error)
	// ExplainQuery returns a map that says how SelectRows would run a query, key ranges included.
	ExplainQuery(ctx context.Context, query string, options *SelectRowsOptions) (yson.RawValue, error)
}

// SelectRowsOptions are the options of SelectRows and ExplainQuery.
type SelectRowsOptions struct {
	// PlaceholderValues is a map or a struct with a scalar or a list for each {name} in the query.
	// The values never become text, so they are the safe way to pass a user's input.
	PlaceholderValues any `yson:"placeholder_values,omitempty"`

	// InputRowLimit is how many rows may be read before the query fails with code 1709, and
	// OutputRowLimit how many may be returned before code 1710. Nil means a million.
	InputRowLimit  *int `yson:"input_row_limit,omitempty"`
	OutputRowLimit *int `yson:"output_row_limit,omitempty"`
	// FailOnIncompleteResult, if false, makes those limits cut the result short. Nil means true.
	FailOnIncompleteResult *bool `yson:"fail_on_incomplete_result,omitempty"`
	// AllowFullScan, if false, refuses a query that leaves the first key column free. Nil means true.
	AllowFullScan *bool `yson:"allow_full_scan,omitempty"`
	// AllowJoinWithoutIndex allows a join on other columns than a prefix of the joined table's key.
	AllowJoinWithoutIndex *bool `yson:"allow_join_without_index,omitempty"`
	// UseCanonicalNullRelations makes a comparison with null be null, as in SQL.
	UseCanonicalNullRelations *bool `yson:"use_canonical_null_relations,omitempty"`
	// SyntaxVersion 2 makes [ ] index lists and dicts, so that only backticks quote. With 3, an integer in
	// GROUP BY or ORDER BY also stands for that select item. Nil means 1.
	SyntaxVersion *int `yson:"syntax_version,omitempty"`
	// ExpressionBuilderVersion 2 adds CAST, and converts numbers of different types. Nil means 1.
	ExpressionBuilderVersion *int `yson:"expression_builder_version,omitempty"`

	// Timestamp reads the past. A transaction reads at its start, whatever this says.
	Timestamp *Timestamp `yson:"timestamp,omitempty"`
	// RetentionTimestamp hides the values written before it.
	RetentionTimestamp *Timestamp `yson:"retention_timestamp,omitempty"`
	// MergeVersionedRows, if false, gives a key a row for each chunk that has it, and one for the rest. Nil means true.
	MergeVersionedRows *bool `yson:"merge_versioned_rows,omitempty"`
	// VersionedReadOptions can add the column "$timestamp:NAME" for each value column.
	VersionedReadOptions *VersionedReadOptions `yson:"versioned_read_options,omitempty"`

	*TransactionOptions
	*AccessTrackingOptions
}
