// Package yql runs scripts of YQL. It is a front end: it gives the text YQL's meaning, and builds the plans
// that SQL and select_rows build, for the same executor. What it does not know, it refuses by name.
package yql

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// codeOfIssues is the code of every failure of a script, around that of its cause.
const codeOfIssues yterrors.ErrorCode = 30000

// Host is the cluster that a script runs on. All values are as tables store them.
type Host interface {
	// CheckCluster fails unless a name is one of this cluster.
	CheckCluster(name string) error
	// Committed returns the tables as they were at the last Commit, for use until the next.
	Committed() Snapshot
	// Keep is Committed for use until the script ends.
	Keep() Snapshot
	// Target returns a table that is to be written, as it is now and with no Rows, or nil if there is none.
	Target(ctx context.Context, path string) (*Table, error)
	// Claim is Target with the Rows, for a table that exists. Nobody else can change it from then on.
	Claim(ctx context.Context, path string) (*Table, error)
	// Write stores rows.
	Write(ctx context.Context, w Write, rows row.BatchSource) error
	// Drop removes a table, if it exists.
	Drop(path string) error
	// Commit lets later reads see what has been written.
	Commit(ctx context.Context) error
}

// Snapshot is the tables at one moment.
type Snapshot interface {
	// Open returns a table. If its schema is not strict, so many of its first rows are looked at for more columns.
	Open(ctx context.Context, path string, sample int) (*Table, error)
	// List returns the sorted names in a folder that are those of tables, with a suffix such as "/t" or "" after them.
	List(folder, suffix string) ([]string, error)
}

// Table is a snapshot of a table.
type Table struct {
	// Rows has every column that any row has.
	Rows scan.Table
	// Declared is the table's schema, and Sampled the further columns of its first rows.
	Declared *schema.Schema
	Sampled  []schema.Column
	Dynamic  bool
	Empty    bool // a Target has no rows
}

// Write says how rows go to a static table.
type Write struct {
	Path string
	// Schema, if set, replaces that of the table, and the rows replace its own. The table is made if need be.
	Schema *schema.Schema
	// Truncate says that the schema is a new one.
	Truncate bool
	// ExpiresAt and ExpiresAfter, if not zero, become its expiration_time and expiration_timeout.
	ExpiresAt    time.Time
	ExpiresAfter time.Duration
}

// Request is a script and what it runs against.
type Request struct {
	Text    string
	Host    Host
	Now     time.Time
	Options exec.Options
	// Dry makes every statement read and write no row, and give no result.
	Dry bool
	// Result takes the rows of each SELECT in turn. It need not read them all.
	Result func(rows row.Stream) error
}
