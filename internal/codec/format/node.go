package format

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// NodeParser reads the YSON that a binary format carries in a field. The zero value is ready.
type NodeParser struct {
	in     *yson.Reader
	values row.Decoder
}

func (p *NodeParser) reset(node string) {
	if p.in == nil {
		p.in = yson.NewReaderFromBytes(nil)
	}
	p.in.Reset(row.Any(node).YSON())
}

// Value returns the value of a node.
func (p *NodeParser) Value(node string) (row.Value, error) {
	p.reset(node)
	v, err := p.values.Value(p.in)
	if err != nil {
		return v, err
	}
	return v, p.in.CheckFinish()
}

// Cells returns the cells that a map holds, which are valid until the next call. The name of its field is for errors.
func (p *NodeParser) Cells(name, node string) (row.Row, error) {
	p.reset(node)
	record, err := p.values.Record(p.in)
	if err != nil {
		return nil, errs.Generic("Error parsing the value of %q: %v", name, err)
	}
	if record.Type != row.RecordRow || len(record.Attrs) > 0 {
		return nil, errs.Generic("Value of %q must be a map without attributes", name)
	}
	return record.Row, p.in.CheckFinish()
}
