package delta

import (
	"fmt"
	"io"
	"path"

	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/parquet"
)

// readCheckpoint visits the actions of a checkpoint and of its sidecars.
func (l *log) readCheckpoint(c checkpoint, visit func(*action) error) error {
	var sidecars []string
	visitMain := func(a *action) error {
		if a.Sidecar == nil {
			a.Remove = nil // a tombstone, which is there for VACUUM
			return visit(a)
		}
		if len(sidecars) == foreign.MaxFiles {
			return errTooManyFiles
		}
		name, err := resolve(l.uri, sidecarDir, a.Sidecar.Path)
		sidecars = append(sidecars, name)
		return err
	}
	for _, name := range c.names {
		if err := l.readCheckpointFile(name, visitMain); err != nil {
			return err
		}
	}
	for _, name := range sidecars {
		if err := l.readCheckpointFile(name, func(a *action) error { return visit(&action{Add: a.Add}) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *log) readCheckpointFile(name string, visit func(*action) error) error {
	if path.Ext(name) == ".json" {
		return foreign.ReadEach(l.dir, []string{name}, maxLogFile, func(_ int, in io.Reader) error { return readActions(in, visit) })
	}
	file, size, err := l.dir.OpenRegular(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := readParquetActions(file, size, visit); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// checkpointColumns are what is read of a checkpoint. actionOf takes their members by position.
var checkpointColumns = []field.Field{
	foreign.Struct("add",
		foreign.Text("path"), foreign.TextMap("partitionValues", foreign.Text("")), foreign.Integer("size"), foreign.Text("stats"),
		foreign.Struct("deletionVector",
			foreign.Text("storageType"), foreign.Text("pathOrInlineDv"),
			foreign.Integer("offset"), foreign.Integer("sizeInBytes"), foreign.Integer("cardinality"))),
	foreign.Struct("metaData",
		foreign.Struct("format", foreign.Text("provider")), foreign.Text("schemaString"),
		foreign.List("partitionColumns", foreign.Text("")), foreign.TextMap("configuration", foreign.Text(""))),
	foreign.Struct("protocol", foreign.Integer("minReaderVersion"), foreign.List("readerFeatures", foreign.Text(""))),
	foreign.Struct("sidecar", foreign.Text("path")),
}

func readParquetActions(in io.ReaderAt, size int64, visit func(*action) error) error {
	const maxRows = 20 * foreign.MaxFiles // which leaves room for tombstones
	file, err := parquet.Open(in, size)
	if err != nil {
		return err
	}
	rows := 0
	return foreign.ReadRecords(file, checkpointColumns, func(record foreign.Items) error {
		rows++
		if rows > maxRows {
			return fmt.Errorf("it has more than the limit of %d rows", maxRows)
		}
		return visit(actionOf(record))
	})
}

func actionOf(record foreign.Items) *action {
	a := new(action)
	if add := record.Nested(0); add != nil {
		a.Add = &dataFile{Path: add.Text(0), PartitionValues: add.TextMap(1), Size: add.Integer(2), Stats: add.Text(3)}
		// Some writers give a file that has no vector one with empty members.
		if v := add.Nested(4); v.Text(0) != "" || v.Text(1) != "" {
			a.Add.Vector = &vector{Storage: v.Text(0), Place: v.Text(1), Offset: v.Integer(2), Size: v.Integer(3), Cardinality: v.Integer(4)}
		}
	}
	if m := record.Nested(1); m != nil {
		a.Metadata = &metadata{Schema: m.Text(1), PartitionColumns: m.Texts(2), Configuration: m.TextMap(3)}
		a.Metadata.Format.Provider = m.Nested(0).Text(0)
	}
	if p := record.Nested(2); p != nil {
		a.Protocol = &protocol{ReaderVersion: p.Integer(0), ReaderFeatures: p.Texts(1)}
	}
	if s := record.Nested(3); s != nil {
		a.Sidecar = &sidecar{Path: s.Text(0)}
	}
	return a
}
