package fileset

import (
	"errors"
	"io"
	"os"

	"github.com/miniyt/miniyt/internal/codec/field"
)

// Relabel returns the format with the columns of each file under the names and ids that label gives
// them. It must keep their order, and leave the slice that it is given unchanged.
func (f *Format) Relabel(label func(name string, columns []field.Field) ([]field.Field, error)) *Format {
	open := func(name string, handle *os.File, size int64) (field.File, error) {
		file, err := f.Open(name, handle, size)
		if err != nil {
			return nil, err
		}
		r := &relabelled{File: file}
		r.columns, err = label(name, file.Fields())
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}
	return &Format{Open: open, Splittable: f.Splittable}
}

type relabelled struct {
	field.File
	columns []field.Field
}

func (r *relabelled) Fields() []field.Field { return r.columns }

func (r *relabelled) Close() error {
	if closer, ok := r.File.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
