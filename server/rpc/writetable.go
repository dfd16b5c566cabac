package rpc

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/schema"
)

func receiveTable(c *call, cmd *command.WriteTable) error {
	source := &tableSource{stream: c.stream}
	cmd.Rows = source
	if c.params["input_format"] == nil {
		return nil
	}
	f, err := parseFormat(c.params, "input_format")
	if err != nil {
		return err
	}
	source.formatted, err = f.NewReader(c.input.Streamed(&pieceReader{next: source.nextBytes}))
	return err
}

// tableSource is a [row.Source] of the blocks that a client writes.
type tableSource struct {
	stream *stream
	schema *schema.Schema
	opened bool

	formatted *format.Reader // nil for wire rows
	names     []string
	block     *rpcwire.RowReader
}

// BindSchema serves [typecheck.Bind]. The client encodes its rows by the schema that the command has settled on.
func (s *tableSource) BindSchema(target *schema.Schema) {
	s.schema = target
	if s.formatted != nil {
		s.formatted.BindSchema(target)
	}
}

func (s *tableSource) TypeOptions() typecheck.Options {
	if s.formatted != nil {
		return s.formatted.TypeOptions()
	}
	return rpcwire.StoredForm()
}

func (s *tableSource) Next() (*row.Record, error) {
	if s.formatted != nil {
		return s.formatted.Next()
	}
	for {
		if s.block != nil {
			if record, err := s.block.Next(); err != io.EOF {
				return record, err
			}
		}
		descriptor, rows, err := s.nextBlock()
		if err != nil {
			return nil, err
		}
		if s.names, err = rpcwire.AppendNames(s.names, descriptor); err != nil {
			return nil, err
		}
		if s.block, err = rpcwire.NewRowReader(s.names, rows); err != nil {
			return nil, err
		}
	}
}

func (s *tableSource) nextBytes() ([]byte, error) {
	descriptor, rows, err := s.nextBlock()
	if err == nil && descriptor.GetFormat() != rpcwire.FormatBytes {
		err = errs.Generic("The request names a format, and a block has the rowset format %d", descriptor.GetFormat())
	}
	return rows, err
}

func (s *tableSource) nextBlock() (*pb.RowsetDescriptor, []byte, error) {
	if !s.opened {
		s.opened = true
		if err := s.open(); err != nil {
			return nil, nil, err
		}
	}
	block, err := s.stream.receive()
	if err != nil {
		return nil, nil, err
	}
	return rpcwire.SplitBlock(block)
}

// open sends the server's whole stream, which the client waits for.
func (s *tableSource) open() error {
	if err := s.stream.send(rpcwire.Marshal(&pb.WriteTableMeta{Schema: rpcwire.TableSchema(s.schema)})); err != nil {
		return err
	}
	return s.stream.send(nil)
}
