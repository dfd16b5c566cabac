// Package lake gives the tables of package catalog their data: TEXTFILE, Parquet, Avro, ORC and RCFILE
// files in Hive's layout, and Iceberg, Delta Lake and Hudi tables. It also lets Query read those tables,
// and the files of a root.
//
// It is opt-in, by [Enable], because Parquet adds some 15 MB to a program. The other functions work
// on any client of such an instance, a dialled one too. They name a table "database.table", or "table"
// in the database "default". Where the catalog has a code for a failure, such as
// [catalog.ErrTableNotFound], the error matches it.
//
// A row is a struct or a map, as for YT tables. A DATE or TIMESTAMP is a [time.Time] or its text, a
// DECIMAL is its text, and a MAP is a Go map if its keys are distinct strings, and else a list of pairs.
package lake

import (
	"context"
	"errors"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/service"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Enable lets the catalog of an instance have data.
func Enable(options ...Option) miniyt.Option {
	var s space.Config
	for _, o := range options {
		if o != nil {
			o.apply(&s)
		}
	}
	return engine.OptionFunc(func(c *engine.Config) error {
		c.Lake = func(host engine.LakeHost) (engine.Lake, error) {
			config := s
			config.FS = c.Disk.FS
			return service.Open(host, config)
		}
		return nil
	})
}

// Option is a setting of [Enable].
type Option interface {
	apply(*space.Config)
}

type optionFunc func(*space.Config)

func (f optionFunc) apply(s *space.Config) { f(s) }

// Warehouse names the directory of the tables that have no registered location, or a folder in object
// storage such as "s3://bucket/prefix". It is made if need be, and stays after Close. The default,
// which "" also means, is "warehouse" in the directory of a durable instance, and for one in memory a
// temporary directory that Close removes.
func Warehouse(dir string) Option { return optionFunc(func(s *space.Config) { s.Warehouse = dir }) }

// Roots allows registered locations, and the files that queries name, to lie in these
// directories, or in folders of object storage such as "s3://bucket/prefix". Any user of the instance
// may then read those files, unless a table or a location that holds them is closed to that user. No
// others are ever reached.
func Roots(dirs ...string) Option {
	return optionFunc(func(s *space.Config) { s.Roots = append(s.Roots, dirs...) })
}

// do runs a command, and gives its error back the catalog's code that the wire has made an attribute.
func do(ctx context.Context, c miniyt.Client, cmd command.Command) error {
	err := client.Do(ctx, c, cmd)
	if e, ok := errors.AsType[*yterrors.Error](err); ok {
		if code, ok := e.Attributes[service.CodeAttribute].(string); ok {
			return codedError{err, catalog.Code(code)}
		}
	}
	return err
}

type codedError struct {
	error
	code catalog.Code
}

func (e codedError) Unwrap() []error { return []error{e.error, e.code} }

// Partition is a partition that has files.
type Partition struct {
	// Path is such as "day=2024-02-01/city=Oslo". In Hive's layout it is the partition's folder.
	Path string
	// Values holds those that are not null, as text.
	Values map[string]string
	Files  int
	Bytes  int64
}

// Partitions lists the partitions of a table, by path. In Hive's layout the folders are the only
// record, so one that another program adds is found at once, here and by every read.
func Partitions(ctx context.Context, c miniyt.Client, table string) (partitions []Partition, err error) {
	cmd := &command.ListLakePartitions{Table: table}
	err = do(ctx, c, cmd)
	for _, p := range cmd.Result {
		partitions = append(partitions, Partition(p))
	}
	return partitions, err
}

// Snapshot is one state of the data of an Iceberg, Delta Lake or Hudi table.
type Snapshot struct {
	ID       int64
	ParentID int64 // 0 for the first
	Time     time.Time
	Current  bool
	// Summary is Iceberg's, with keys such as "operation" and "added-records".
	Summary map[string]string
}

// Snapshots lists the snapshots of an Iceberg, Delta Lake or Hudi table, oldest first.
func Snapshots(ctx context.Context, c miniyt.Client, table string) (snapshots []Snapshot, err error) {
	cmd := &command.ListLakeSnapshots{Table: table}
	err = do(ctx, c, cmd)
	for _, s := range cmd.Result {
		snapshots = append(snapshots, Snapshot(s))
	}
	return snapshots, err
}
