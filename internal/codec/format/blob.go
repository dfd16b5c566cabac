package format

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

type blobOptions struct {
	DataColumn      string `yson:"data_column_name"`
	PartIndexColumn string `yson:"part_index_column_name"`
	EnablePartIndex bool   `yson:"enable_part_index"`
}

func defaultBlob() *blobOptions {
	return &blobOptions{DataColumn: "data", PartIndexColumn: "part_index", EnablePartIndex: true}
}

func (*blobOptions) Check() error { return nil }

func (o *blobOptions) NewEncoder([]*schema.Schema) (Encoder, error) {
	return &blobEncoder{blobOptions: o}, nil
}

// blobEncoder joins the cells of one column.
type blobEncoder struct {
	*blobOptions
	started  bool
	lastPart int64
}

func (e *blobEncoder) Encode(dst []byte, record *row.Record, _ int) ([]byte, error) {
	if record.Type != row.RecordRow {
		return dst, nil
	}
	if e.EnablePartIndex {
		if err := e.checkPart(record.Row); err != nil {
			return dst, err
		}
	}
	data, err := blobCell(record.Row, e.DataColumn, row.KindString)
	return append(dst, data.Bytes()...), err
}

func (e *blobEncoder) checkPart(cells row.Row) error {
	part, err := blobCell(cells, e.PartIndexColumn, row.KindInt64)
	if err != nil {
		return err
	}
	if e.started && part.Int64() != e.lastPart+1 {
		return Unrepresentable("Values of column %q must be consecutive, but %d follows %d", e.PartIndexColumn, part.Int64(), e.lastPart)
	}
	e.started, e.lastPart = true, part.Int64()
	return nil
}

func blobCell(cells row.Row, column string, kind row.Kind) (row.Value, error) {
	v, found := cells.Get(column)
	if !found {
		return v, Unrepresentable("Column %q not found", column)
	}
	if v.Kind() != kind {
		return row.Value{}, Unrepresentable("Column %q must be of type %q but has type %q", column, kind, v.Kind())
	}
	return v, nil
}
