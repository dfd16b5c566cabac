package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// maxThriftDepth is several times the nesting of the format's deepest structure.
const maxThriftDepth = 32

// decodeThrift reads the structure at the start of data into v, whose strings then share data, and
// returns its length. It walks the bytes first, since the library allocates whatever length a list
// claims and recurses without limit.
func decodeThrift(data []byte, v any) (int, error) {
	var protocol thrift.CompactProtocol
	r := protocol.NewReaderFromBytes(data)
	if err := walk(r, thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	return r.BytesRead(), thrift.NewDecoder(protocol.NewReaderFromBytes(data)).Decode(v)
}

// walk passes over a value. Each takes a byte at least, so a false length soon runs out of data.
func walk(r thrift.Reader, t thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errors.New("its structures nest too deeply")
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST, thrift.SET:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = walk(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		err = walkFields(r, depth)
	default:
		err = fmt.Errorf("it has a value of Thrift type %d", t)
	}
	return err
}

func walkFields(r thrift.Reader, depth int) error {
	for {
		f, err := r.ReadField()
		if err != nil || f.Type == thrift.STOP {
			return err
		}
		if f.Type == thrift.TRUE || f.Type == thrift.FALSE { // the type is the value
			continue
		}
		if err := walk(r, f.Type, depth+1); err != nil {
			return err
		}
	}
}
