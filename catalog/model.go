package catalog

import "time"

// Database is a namespace of tables.
type Database struct {
	Name        string    `json:"database" yson:"name"`
	Description string    `json:"description" yson:"description"`
	Creator     string    `json:"creator" yson:"creator"`
	CreateTime  time.Time `json:"createTime" yson:"create_time"`
}

// Table is the definition of a table. Enumerations are read in any case, and lengths count characters.
type Table struct {
	// Name has 1 to 32 letters, digits and underscores. It is stored in lower case.
	Name string    `json:"tableName" yson:"name"`
	Type TableType `json:"tableType" yson:"type"`
	// Description has at most 1024 characters.
	Description string `json:"description" yson:"description,omitempty"`
	// Storage is required of MANAGED and EXTERNAL tables.
	Storage    *Storage    `json:"storage,omitempty" yson:"storage,omitempty"`
	Columns    []Column    `json:"columns" yson:"columns"`
	Partitions []Partition `json:"partitions" yson:"partitions"`
	// PrimaryKey names columns, of a Hudi or Iceberg table only.
	PrimaryKey []string          `json:"primaryKey,omitempty" yson:"primary_key,omitempty"`
	Properties map[string]string `json:"properties" yson:"properties"`
	Owner      string            `json:"owner,omitempty" yson:"owner,omitempty"`
	OwnerType  OwnerType         `json:"ownerType,omitempty" yson:"owner_type,omitempty"`
	// AuthProperties are stored apart from the versions, and read only on request.
	AuthProperties AuthProperties `json:"authProperties,omitempty" yson:"-"`

	// The catalog sets the rest, and ignores what a caller puts there.
	Creator        string    `json:"creator" yson:"creator"`
	CreateTime     time.Time `json:"createTime" yson:"create_time"`
	LastModifyTime time.Time `json:"lastModifyTime" yson:"last_modify_time"`
	Version        int       `json:"version" yson:"version"`
}

// TableType says who owns a table's data.
type TableType string

// The types of table. Deleting a Managed one erases its files. The last three are metadata only.
const (
	Managed          TableType = "MANAGED"
	External         TableType = "EXTERNAL"
	Mapping          TableType = "MAPPING"
	VirtualView      TableType = "VIRTUAL_VIEW"
	MaterializedView TableType = "MATERIALIZED_VIEW"
)

// OwnerType says what [Table.Owner] names.
type OwnerType string

// The types of owner.
const (
	OwnerUser  OwnerType = "USER"
	OwnerRole  OwnerType = "ROLE"
	OwnerGroup OwnerType = "GROUP"
)

// Storage says where and how a table's data is kept.
type Storage struct {
	Format Format `json:"format" yson:"format"`
	// LocationID names a registered location. Any other id means the database's folder in the warehouse.
	LocationID string `json:"locationId" yson:"location_id"`
	// RelativePath leads from the location to the table's folder. The default is the table's name.
	RelativePath string `json:"relativePath" yson:"relative_path"`
	// LocationURI is the table's folder. The catalog computes it.
	LocationURI string `json:"locationUri" yson:"-"`

	// The delimiters of TextFile, each one ASCII character. It requires the first.
	FieldDelimiter      string `json:"fieldDelimiter,omitempty" yson:"field_delimiter,omitempty"`
	CollectionDelimiter string `json:"collectionDelimiter,omitempty" yson:"collection_delimiter,omitempty"`
	MapKeyDelimiter     string `json:"mapKeyDelimiter,omitempty" yson:"map_key_delimiter,omitempty"`

	DataLakeType DataLakeType `json:"dataLakeType,omitempty" yson:"data_lake_type,omitempty"`
	// HudiTableType is COW or MOR, and HudiQueryTableType RO, RT or OR. Hudi requires both.
	HudiTableType      string `json:"hudiTableType,omitempty" yson:"hudi_table_type,omitempty"`
	HudiQueryTableType string `json:"hudiQueryTableType,omitempty" yson:"hudi_query_table_type,omitempty"`
}

// Format is the format of a table's files.
type Format string

// The formats.
const (
	Avro     Format = "AVRO"
	TextFile Format = "TEXTFILE"
	ORC      Format = "ORC"
	Parquet  Format = "PARQUET"
	RCFile   Format = "RCFILE"
)

// DataLakeType is the table format above the files. A table with none has Hive's layout.
type DataLakeType string

// The table formats.
const (
	Iceberg   DataLakeType = "iceberg"
	Hudi      DataLakeType = "hudi"
	DeltaLake DataLakeType = "deltalake"
)

// ColumnType is the type of a column.
type ColumnType string

// The types of column. The last three need [Column.ComplexTypeDetail].
const (
	TinyInt   ColumnType = "TINYINT"
	SmallInt  ColumnType = "SMALLINT"
	Int       ColumnType = "INT"
	BigInt    ColumnType = "BIGINT"
	Float     ColumnType = "FLOAT"
	Double    ColumnType = "DOUBLE"
	Decimal   ColumnType = "DECIMAL"
	String    ColumnType = "STRING"
	Varchar   ColumnType = "VARCHAR"
	Char      ColumnType = "CHAR"
	Boolean   ColumnType = "BOOLEAN"
	Bytes     ColumnType = "BYTES"
	Date      ColumnType = "DATE"
	Timestamp ColumnType = "TIMESTAMP"
	Array     ColumnType = "ARRAY"
	Map       ColumnType = "MAP"
	Struct    ColumnType = "STRUCT"
)

// Column is a column of a table.
type Column struct {
	// Name is a lower-case letter, then up to 31 of those, digits and underscores.
	Name        string     `json:"name" yson:"name"`
	Type        ColumnType `json:"type" yson:"type"`
	Nullable    bool       `json:"nullable" yson:"nullable"`
	Description string     `json:"description" yson:"description,omitempty"`
	// Precision is 1 to 38 for Decimal (default 10), and the optional length of Char and Varchar.
	Precision *int `json:"precision,omitempty" yson:"precision,omitempty"`
	// Scale is 0 (the default) to the precision, for Decimal.
	Scale *int `json:"scale,omitempty" yson:"scale,omitempty"`
	// ComplexTypeDetail gives the parts of a complex type: "<string,int>" or "MAP<string,int>".
	ComplexTypeDetail string `json:"complexTypeDetail,omitempty" yson:"complex_type_detail,omitempty"`
	// ID is generated for Iceberg. An update that gives it back with a new name renames the column.
	ID string `json:"id,omitempty" yson:"id,omitempty"`
}

// Partition is a partition column or, in Iceberg, a transform of the column of this name.
type Partition struct {
	Name        string     `json:"name" yson:"name"`
	Type        ColumnType `json:"type" yson:"type"`
	Description string     `json:"description" yson:"description,omitempty"`
	Precision   *int       `json:"precision,omitempty" yson:"precision,omitempty"`
	Scale       *int       `json:"scale,omitempty" yson:"scale,omitempty"`
	// Function is for Iceberg only. None means the value itself.
	Function Transform `json:"function,omitempty" yson:"function,omitempty"`
	// FunctionParameter is the number of buckets, or the width to truncate to.
	FunctionParameter int `json:"functionParameter,omitempty" yson:"function_parameter,omitempty"`
}

// Transform is an Iceberg partition function. "bucket(16,id)" and "truncate(4,name)" are read too.
type Transform string

// The transforms.
const (
	Year     Transform = "year"
	Month    Transform = "month"
	Day      Transform = "day"
	Hour     Transform = "hour"
	Bucket   Transform = "bucket"
	Truncate Transform = "truncate"
)

// TableSummary is a table in a listing.
type TableSummary struct {
	Name        string    `json:"tableName" yson:"name"`
	Type        TableType `json:"tableType" yson:"type"`
	Description string    `json:"description" yson:"description,omitempty"`
	Creator     string    `json:"creator" yson:"creator"`
	CreateTime  time.Time `json:"createTime" yson:"create_time"`
}

// TableVersion says who made a version of a table, and when.
type TableVersion struct {
	Version    int       `json:"version" yson:"version"`
	Creator    string    `json:"creator" yson:"creator"`
	CreateTime time.Time `json:"createTime" yson:"create_time"`
}
