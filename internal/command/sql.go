package command

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
)

// The response parameters of [ExecuteSQL] besides "schema". Each is left out where it would say nothing.
const (
	// SQLRowsWritten counts the rows that all the statements have added, changed or deleted.
	SQLRowsWritten = "rows_written"
	// SQLFolder is the folder that USE has chosen.
	SQLFolder = "folder"
	// SQLOwnWrites says that all reads of the tablet transaction now show its own writes.
	SQLOwnWrites = "own_writes"
)

// ExecuteSQL runs statements of standard SQL, in a master or a tablet transaction or in none. The response
// parameter "schema" lists the columns of the result.
type ExecuteSQL struct {
	Call[Rows] `yson:"-"`
	Query      string `yson:"query"`
	// Parameters are the values of ? or $1, and NamedParameters those of :name. A date, a timestamp
	// or an interval is an integer with its type as an attribute: <type=date>19782. A decimal is its
	// text, and may say so: <type=decimal>"9.50".
	Parameters      []row.Value `yson:"parameters,omitempty"`
	NamedParameters row.Row     `yson:"named_parameters,omitempty"`
	// Folder holds the tables that bare names mean. It is //home by default.
	Folder string `yson:"folder,omitempty"`
	// ReadOnly refuses a statement that writes.
	ReadOnly bool `yson:"read_only,omitempty"`
	// Threads bounds the cores that the statement uses. Zero means all.
	Threads int `yson:"threads,omitempty"`

	*yt.TransactionOptions
}

func init() {
	declare[ExecuteSQL](Info{Name: "execute_sql", Volatile: true, Heavy: true, Streams: true, Extra: true})
}
