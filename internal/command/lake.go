package command

import (
	"time"

	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// The commands of this file reach the data of the catalog's tables, named "database.table" or "table".

// AppendLakeTable adds rows to a table, all or none.
type AppendLakeTable struct {
	Call[LakeCommit] `yson:"-"`
	Table            string `yson:"table"`
	// Schema gives YT types to columns of the input. In any other, a decimal is a number or its
	// text, and a moment is its text or a count of days or microseconds.
	Schema *schema.Schema `yson:"schema,omitempty"`
}

// LakeCommit is what an append added.
type LakeCommit struct {
	Rows       int64 `yson:"rows"`
	Files      int   `yson:"files"`
	SnapshotID int64 `yson:"snapshot_id,omitempty"`
}

// ReadLakeTable streams the rows of a table.
type ReadLakeTable struct {
	Call[Rows] `yson:"-"`
	Table      string   `yson:"table"`
	Columns    []string `yson:"columns,omitempty"`
	// Where keeps the rows that have these values.
	Where      row.Row   `yson:"where,omitempty"`
	SnapshotID *int64    `yson:"snapshot_id,omitempty"`
	AsOf       time.Time `yson:"as_of,omitzero"`
	// YTTypes asks for rows that follow the response parameter "schema". Otherwise decimals and
	// moments are text, and a map with string keys is a map.
	YTTypes bool `yson:"yt_types,omitempty"`
}

// ListLakePartitions lists the partitions that have files.
type ListLakePartitions struct {
	Call[[]LakePartition] `yson:"-"`
	Table                 string `yson:"table"`
}

// LakePartition is one of them.
type LakePartition struct {
	Path   string            `yson:"path"`
	Values map[string]string `yson:"values"`
	Files  int               `yson:"files"`
	Bytes  int64             `yson:"bytes"`
}

// ListLakeSnapshots lists the snapshots of an Iceberg table.
type ListLakeSnapshots struct {
	Call[[]LakeSnapshot] `yson:"-"`
	Table                string `yson:"table"`
}

// LakeSnapshot is one of them.
type LakeSnapshot struct {
	ID       int64             `yson:"id"`
	ParentID int64             `yson:"parent_id,omitempty"`
	Time     time.Time         `yson:"time"`
	Current  bool              `yson:"current"`
	Summary  map[string]string `yson:"summary"`
}

// InspectLake answers [warehouse.Files.Site], [warehouse.Files.HasData] of Folder, and
// [warehouse.Files.URI] of Locate.
type InspectLake struct {
	Call[LakeState] `yson:"-"`
	Folder          *warehouse.Folder `yson:"folder,omitempty"`
	Locate          *warehouse.Folder `yson:"locate,omitempty"`
}

// LakeState is its answer.
type LakeState struct {
	Site    warehouse.Site `yson:"site"`
	HasData bool           `yson:"has_data"`
	URI     string         `yson:"uri,omitempty"`
}

// SettleLake is [warehouse.Files.Redefine] if it names a table, and else [warehouse.Files.Sweep].
type SettleLake struct {
	Call[Empty] `yson:"-"`
	Table       string           `yson:"table,omitempty"`
	Folder      warehouse.Folder `yson:"folder,omitzero"`
}

func init() {
	declare[AppendLakeTable](Info{
		Name: "append_lake_table", Input: Tabular, Volatile: true, Heavy: true, Streams: true, Extra: true,
	})
	declare[ReadLakeTable](Info{Name: "read_lake_table", Heavy: true, Streams: true, Extra: true})
	declare[ListLakePartitions](Info{Name: "list_lake_partitions", Extra: true})
	declare[ListLakeSnapshots](Info{Name: "list_lake_snapshots", Extra: true})
	declare[InspectLake](Info{Name: "inspect_lake", Extra: true})
	declare[SettleLake](Info{Name: "settle_lake", Volatile: true, Extra: true})
}
