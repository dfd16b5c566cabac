package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/miniyt/miniyt/catalog/lake/internal/deletion"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// The ids of the columns of position deletes.
const (
	idDeletedPath     = 2147483546
	idDeletedPosition = 2147483545
)

func positionFields() []field.Field {
	return []field.Field{required(idDeletedPath, "file_path", schema.TypeString), required(idDeletedPosition, "pos", typeLong)}
}

// positions returns the rows of a data file that some position deletes or vectors name.
func (r *reading) positions(ctx context.Context, data *entry, deletes []*entry) (*roaring64.Bitmap, error) {
	all := roaring64.New()
	for _, e := range deletes {
		var byFile map[string]*roaring64.Bitmap
		var err error
		switch {
		case e.isVector():
			byFile, err = r.readVector(e)
		case e.target() != "":
			byFile, _, err = r.readPositions(ctx, e)
		default:
			byFile, err = remember(&r.loaded, e, func() (map[string]*roaring64.Bitmap, int64, error) { return r.readPositions(ctx, e) })
		}
		if err != nil {
			return nil, err
		}
		if own := byFile[data.uri]; own != nil {
			all.Or(own)
		}
	}
	return all, nil
}

// readVector needs nothing of the Puffin file but the blob, since the entry says where that is.
func (r *reading) readVector(e *entry) (map[string]*roaring64.Bitmap, error) {
	name, err := r.nameOf(e)
	if err != nil {
		return nil, err
	}
	file, _, err := r.source.OpenFile(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	positions, err := deletion.Read(file, e.int(idContentOffset), e.int(idContentSize)-deletion.Framing, e.rows())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return map[string]*roaring64.Bitmap{e.target(): positions}, nil
}

// readPositions returns the positions in a delete file, by data file, and about the memory that they take.
func (r *reading) readPositions(ctx context.Context, e *entry) (byFile map[string]*roaring64.Bitmap, size int64, _ error) {
	const perFile, perContainer = 256, 128
	byFile = map[string]*roaring64.Bitmap{}
	var uri string
	var positions *roaring64.Bitmap
	var container uint64 // that of the last position
	var inContainer int
	asItIs := func(_ string, columns []field.Field) ([]field.Field, error) { return columns, nil }
	err := r.readDeletes(ctx, e, positionFields(), asItIs, func(b *row.Batch) error {
		for i := range b.Len {
			of, position := b.Cols[0].Value(i), b.Cols[1].Value(i)
			if of.IsNull() || position.IsNull() || position.Int64() < 0 {
				return fmt.Errorf("%s is damaged: a delete has no file or no position", path.Base(e.uri))
			}
			if positions == nil || of.Bytes() != uri {
				uri, container = strings.Clone(of.Bytes()), math.MaxUint64
				if byFile[uri] == nil {
					byFile[uri] = roaring64.New()
					size += perFile + int64(len(uri))
				}
				positions = byFile[uri]
			}
			positions.Add(position.Bits())
			// Each run of 2^16 positions has a container, which takes 2 bytes for each of its first 4096.
			if position.Bits()>>16 != container {
				container, inContainer = position.Bits()>>16, 0
				size += perContainer
			}
			if inContainer++; inContainer <= 4096 {
				size += 2
			}
		}
		return r.loaded.check(size)
	})
	return byFile, size, err
}

// writePositions writes a file of position deletes to a stage.
func writePositions(ctx context.Context, stage storage.Stage, name, dataURI string, positions *roaring64.Bitmap) (fileset.Written, error) {
	written := fileset.Written{Name: name, Rows: int64(positions.GetCardinality())}
	written.Columns = []fileset.Measure{
		{Min: row.String(dataURI), Max: row.String(dataURI)},
		{Min: row.Int64(int64(positions.Minimum())), Max: row.Int64(int64(positions.Maximum()))},
	}
	out, err := stage.Create(name)
	if err != nil {
		return written, err
	}
	w, err := parquet.NewWriter(out, positionFields())
	values := []row.Value{row.String(dataURI), {}}
	for next := positions.Iterator(); err == nil && next.HasNext(); {
		values[1] = row.Int64(int64(next.Next()))
		err = w.WriteRow(values)
	}
	if err == nil {
		err = errors.Join(w.Close(), ctx.Err())
	}
	if err == nil {
		written.Size, err = out.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		return written, errors.Join(err, out.Close())
	}
	return written, out.Finish()
}
