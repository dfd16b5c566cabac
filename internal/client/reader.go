package client

import (
	"io"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/rowcodec"
	"github.com/miniyt/miniyt/internal/seal"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// reader implements [yt.TableReader] over a tabular result.
type reader struct {
	seal.Mark
	rows    row.Stream // nil once closed
	current *row.Record
	scanner rowcodec.Scanner
	err     error
}

func newReader(result command.Rows) yt.TableReader {
	r := &reader{rows: result.Stream}
	r.scanner.Reset(result.Schema())
	return r
}

func (r *reader) Next() bool {
	for r.rows != nil {
		record, err := r.rows.Next()
		if err != nil {
			if closeErr := r.Close(); err == io.EOF {
				err = closeErr
			}
			r.err = err
			return false
		}
		if record.Type == row.RecordRow || record.Type == row.RecordMissing {
			r.current = record
			return true
		}
	}
	return false
}

func (r *reader) Scan(target any) error {
	if r.current == nil {
		return yterrors.Errorf(yterrors.CodeGeneric, "Scan needs a row: call Next first, and stop when it returns false")
	}
	return r.scanner.Scan(r.current, target)
}

func (r *reader) Err() error { return r.err }

func (r *reader) Close() error {
	rows := r.rows
	if rows == nil {
		return nil
	}
	r.rows, r.current = nil, nil
	return rows.Close()
}
