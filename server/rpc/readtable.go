package rpc

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// tableReading is how a client wants the rows of a table.
type tableReading struct {
	format *format.Format // nil for wire rows
	unpack bool
}

// openTable runs a command that reads a table, once it has filled in its control attributes.
func (c *call) openTable(cmd command.Command, control *yt.ControlAttributes) (r tableReading, err error) {
	params := c.params
	var rowsAs, unlessArrow string
	r.unpack = true
	if err := cmp.Or(
		params.Get("enable_table_index", &control.EnableTableIndex),
		params.Get("enable_row_index", &control.EnableRowIndex),
		params.Get("enable_range_index", &control.EnableRangeIndex),
		params.Get("enable_any_unpacking", &r.unpack),
		params.Get("rows_as", &rowsAs),
		params.Get("rows_as_unless_arrow", &unlessArrow),
	); err != nil {
		return r, err
	}
	if rowsAs == "arrow" { // a cluster too falls back, for rows that it does not hold by column
		rowsAs = unlessArrow
	}
	switch rowsAs {
	case "arrow":
		err = errs.Generic(`miniyt does not support the rowset format "arrow" without a fallback`)
	case "format":
		r.format, err = parseFormat(params, "output_format")
	}
	if err != nil {
		return r, err
	}
	return r, c.execute(cmd)
}

func parseFormat(params command.Params, name string) (*format.Format, error) {
	if params[name] == nil {
		return nil, errs.MissingParameter("format")
	}
	f, err := format.Parse(params[name])
	if err != nil {
		return nil, errs.BadParameter("format", err)
	}
	return f, nil
}

func readTable(c *call, cmd *command.ReadTable) error {
	cmd.ControlAttributes = new(yt.ControlAttributes)
	reading, err := c.openTable(cmd, cmd.ControlAttributes)
	if err != nil {
		return err
	}
	defer cmd.Result.Close()
	total, _ := cmd.Result.Parameters["approximate_row_count"].(int64)
	start, _ := cmd.Result.Parameters["start_row_index"].(int64)
	omitted, _ := cmd.Result.Parameters["omitted_inaccessible_columns"].([]string)
	meta := &pb.ReadTableMeta{
		StartRowIndex:  &start,
		OmittedColumns: omitted,
		Statistics:     &pb.RowsetStatistics{TotalRowCount: &total, Data: new(pb.RowsetStatistics_Data)},
		Schema:         rpcwire.TableSchema(cmd.Result.Schema()),
	}
	return c.sendTable(cmd.Result, reading, rpcwire.Marshal(meta), meta.Statistics)
}

func readTablePartition(c *call, cmd *command.ReadTablePartition) error {
	cmd.ControlAttributes = new(yt.ControlAttributes)
	reading, err := c.openTable(cmd, cmd.ControlAttributes)
	if err != nil {
		return err
	}
	defer cmd.Result.Close()
	return c.sendTable(cmd.Result, reading, []byte{}, nil)
}

// sendTable streams meta, the blocks of rows, and a block of none. Each has statistics, unless they are nil.
func (c *call) sendTable(rows row.Stream, reading tableReading, meta []byte, statistics *pb.RowsetStatistics) error {
	blocks, err := c.newBlockWriter(rows.Schema(), reading)
	if err != nil {
		return err
	}
	if err := c.stream.expectEnd(); err != nil {
		return err
	}
	if err := c.stream.send(meta); err != nil {
		return err
	}
	sender := &tableSender{stream: c.stream, blocks: blocks, statistics: statistics}
	if err := row.Copy(sender, rows); err != nil {
		return err
	}
	return sender.finish()
}

// tableSender is a [row.Sink] that sends a block whenever one is full.
type tableSender struct {
	stream       *stream
	blocks       blockWriter
	statistics   *pb.RowsetStatistics
	rows, weight int64
	buffer       []byte
}

func (s *tableSender) Write(record *row.Record) error {
	if err := s.blocks.Write(record); err != nil || record.Type != row.RecordRow {
		return err
	}
	s.rows++
	s.weight += record.Row.Weight()
	if s.blocks.size() < blockSize {
		return nil
	}
	return s.sendBlock()
}

func (s *tableSender) sendBlock() error {
	descriptor, rows, err := s.blocks.take()
	if err != nil {
		return err
	}
	if s.statistics == nil {
		s.buffer = rpcwire.AppendPair(s.buffer[:0], descriptor, rows)
	} else {
		s.statistics.Data = &pb.RowsetStatistics_Data{RowCount: &s.rows, DataWeight: &s.weight}
		s.buffer = rpcwire.AppendReadBlock(s.buffer[:0], descriptor, rows, s.statistics)
	}
	return s.stream.send(s.buffer)
}

func (s *tableSender) finish() error {
	if err := s.blocks.Close(); err != nil {
		return err
	}
	if s.blocks.size() > 0 {
		if err := s.sendBlock(); err != nil {
			return err
		}
	}
	if err := s.sendBlock(); err != nil { // the C++ client takes the empty block for the end
		return err
	}
	return s.stream.send(nil)
}

// blockWriter makes the blocks of one stream.
type blockWriter interface {
	row.Sink
	io.Closer
	// size is about that of the block so far, and 0 if it is empty.
	size() int
	// take ends the block. The result is valid until the next Write.
	take() (descriptor, rows []byte, err error)
}

func (c *call) newBlockWriter(s *schema.Schema, reading tableReading) (blockWriter, error) {
	if reading.format == nil {
		w := c.layoutOf(s).NewWriter()
		w.Unpack = reading.unpack
		return &wireBlocks{rows: w, next: -1}, nil
	}
	b := new(formatBlocks)
	var err error
	b.Writer, err = reading.format.NewWriter(&b.out, s)
	return b, err
}

// wireBlocks turns control records into columns of each row.
type wireBlocks struct {
	rows    *rpcwire.RowWriter
	indexes row.Row
	next    int // where the row index is among them, or -1
}

var indexColumns = map[row.RecordType]string{
	row.RecordTableIndex: "$table_index", row.RecordRangeIndex: "$range_index", row.RecordRowIndex: "$row_index",
}

func (b *wireBlocks) Write(record *row.Record) error {
	if record.Type != row.RecordRow {
		b.setIndex(record)
		return nil
	}
	err := b.rows.WriteRow(record.Row, b.indexes)
	if b.next >= 0 {
		index := &b.indexes[b.next].Value
		*index = row.Int64(index.Int64() + 1)
	}
	return err
}

func (b *wireBlocks) setIndex(record *row.Record) {
	name, known := indexColumns[record.Type]
	if !known {
		return
	}
	i := slices.IndexFunc(b.indexes, func(c row.Cell) bool { return c.Name == name })
	if i < 0 {
		i = len(b.indexes)
		b.indexes = append(b.indexes, row.Cell{Name: name})
	}
	b.indexes[i].Value = row.Int64(record.Index)
	if record.Type == row.RecordRowIndex {
		b.next = i
	}
}

func (*wireBlocks) Close() error { return nil }

func (b *wireBlocks) size() int { return b.rows.Size() }

func (b *wireBlocks) take() (descriptor, rows []byte, err error) {
	defer b.rows.Reset()
	return b.rows.NextDescriptor(), b.rows.Rowset(), nil
}

// formatBlocks has one writer of a format for all blocks, each of which ends where a row does.
type formatBlocks struct {
	*format.Writer
	out    bytes.Buffer
	closed bool
}

func (b *formatBlocks) Close() error {
	b.closed = true
	return b.Writer.Close()
}

func (b *formatBlocks) size() int { return b.out.Len() }

func (b *formatBlocks) take() (descriptor, rows []byte, err error) {
	if !b.closed {
		err = b.Flush()
	}
	defer b.out.Reset()
	return rpcwire.Marshal(&pb.RowsetDescriptor{Format: new(int32(rpcwire.FormatBytes))}), b.out.Bytes(), err
}
