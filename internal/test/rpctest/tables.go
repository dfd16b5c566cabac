package rpctest

import (
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/yson"
)

// WriteTable replaces the rows of a static table.
func (c *Client) WriteTable(path string, rows row.Source) error {
	const blockSize, window = 256 << 10, 16 << 20
	call := c.New("WriteTable")
	if err := call.Start(pathBody(path)); err != nil {
		return err
	}
	for err := error(nil); err != io.EOF; {
		if _, err = call.Read(); err != nil && err != io.EOF {
			return err
		}
	}
	w := rpcwire.NewLayout(nil).NewWriter()
	var block []byte
	for {
		record, err := rows.Next()
		ended := err == io.EOF
		if err == nil {
			err = w.Write(record)
		}
		if ended || err == nil && w.Size() >= blockSize {
			block = rpcwire.AppendPair(block[:0], w.NextDescriptor(), w.Rowset())
			w.Reset()
			err = call.Write(block)
		}
		for err == nil && call.response == nil && call.Written-call.Fed > window {
			err = call.Step()
		}
		if err != nil {
			return err
		}
		if ended {
			return call.finish()
		}
	}
}

func (c *Call) finish() error {
	if err := c.Write(nil); err != nil {
		return err
	}
	_, err := c.Wait()
	return err
}

func pathBody(path string) string {
	body, _ := yson.Marshal(map[string]string{"path": path}) // strings cannot fail
	return string(body)
}

// ReadTable gives the rows of a table to a sink.
func (c *Client) ReadTable(path string, sink row.Sink) error {
	call := c.New("ReadTable")
	if err := call.Start(pathBody(path)); err != nil {
		return err
	}
	if err := call.Write(nil); err != nil {
		return err
	}
	if _, err := call.Read(); err != nil { // the meta
		return err
	}
	var names []string
	for {
		descriptor, data, err := call.ReadBlock()
		if err == io.EOF {
			_, err = call.Wait()
			return err
		}
		if err != nil {
			return err
		}
		if names, err = rpcwire.AppendNames(names, descriptor); err != nil {
			return err
		}
		rows, err := rpcwire.NewRowReader(names, data)
		if err != nil {
			return err
		}
		if err := row.Copy(sink, rows); err != nil {
			return err
		}
	}
}

// ReadBlock returns the next block of ReadTable, or io.EOF.
func (c *Call) ReadBlock() (*pb.RowsetDescriptor, []byte, error) {
	block, err := c.Read()
	if err != nil {
		return nil, nil, err
	}
	rows, statistics, err := rpcwire.SplitPair(block)
	if err == nil {
		err = proto.Unmarshal(statistics, new(pb.RowsetStatistics))
	}
	if err != nil {
		return nil, nil, err
	}
	return rpcwire.SplitBlock(rows)
}

// Rowset encodes rows.
func Rowset(rows ...row.Row) (*pb.RowsetDescriptor, []byte) {
	w := rpcwire.NewLayout(nil).NewWriter()
	for _, cells := range rows {
		_ = w.WriteRow(cells, nil) // no test has too many columns
	}
	descriptor := new(pb.RowsetDescriptor)
	_ = rpcwire.Unmarshal(w.NextDescriptor(), descriptor) // it is ours
	return descriptor, w.Rowset()
}
