package rpc

import (
	"io"
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// maxAttachment keeps a part within what every client takes.
const maxAttachment = 256 << 20

// translate serves a method as its command: the body becomes the parameters, and the result the answer.
func (c *call) translate() error {
	cmd := c.method.info.New()
	return c.through(cmd, func() error {
		if err := c.fill(cmd); err != nil {
			return err
		}
		if !c.method.ordered {
			return c.method.run(c, cmd)
		}
		return c.inTurn(transactionOf(cmd), func() error { return c.method.run(c, cmd) })
	})
}

func transactionOf(cmd command.Command) guid.GUID {
	return guid.GUID(command.Group[yt.TransactionOptions](cmd).TransactionID)
}

func (c *call) readParams() error {
	node, err := rpcwire.ToYSON(c.method.Input(), c.body)
	if err != nil {
		return err
	}
	if err := yson.Unmarshal(node, &c.params); err != nil {
		return err
	}
	// Java marks a retry only in the header.
	if c.header.GetRetry() && c.params["mutation_id"] != nil {
		c.params["retry"] = yson.RawValue("%true")
	}
	return c.chooseAttributes()
}

func (c *call) fill(cmd command.Command) error {
	if err := c.readParams(); err != nil {
		return err
	}
	if err := c.attachInput(cmd.Request()); err != nil {
		return err
	}
	if c.method.prepare != nil {
		if err := c.method.prepare(c, cmd); err != nil {
			return err
		}
	}
	return c.method.info.Fill(cmd, c.params)
}

// chooseAttributes makes the parameter "attributes" of the newer filter, or else of the older.
func (c *call) chooseAttributes() (err error) {
	var filter struct {
		All   bool     `yson:"all"` // no filter, and not every attribute
		Keys  []string `yson:"keys"`
		Paths []string `yson:"paths"`
	}
	node := c.params["filter_of_attributes"]
	if node == nil {
		node = c.params["legacy_filter"]
	}
	if node == nil {
		return nil
	}
	if err := yson.Unmarshal(node, &filter); err != nil || filter.All {
		return err
	}
	if filter.Paths != nil { // a command that takes no paths refuses a map
		c.params["attributes"] = node
		return nil
	}
	c.params["attributes"], err = yson.MarshalFormat(append([]string{}, filter.Keys...), yson.FormatBinary)
	return err
}

func (c *call) attachInput(envelope *command.Envelope) error {
	if c.method.info.Input == command.Structured {
		envelope.Value = c.params["input"]
		if field := c.method.Input().Fields().ByName("input"); envelope.Value == nil && field.IsList() {
			envelope.Value = yson.RawValue("{}")
		}
		return nil
	}
	var encoded []byte
	if err := c.params.Get("rowset", &encoded); err != nil || c.params["rowset"] == nil {
		return err
	}
	descriptor := new(pb.RowsetDescriptor)
	if err := rpcwire.Unmarshal(encoded, descriptor); err != nil {
		return err
	}
	rows, err := newRowReader(descriptor, c.attachments)
	envelope.Rows = rows
	return err
}

func newRowReader(descriptor *pb.RowsetDescriptor, attachments [][]byte) (*rpcwire.RowReader, error) {
	names, err := rpcwire.AppendNames(nil, descriptor)
	if err != nil {
		return nil, err
	}
	return rpcwire.NewRowReader(names, attachments...)
}

// runCommand runs a command, and answers with its result as it is.
func (c *call) runCommand(cmd command.Command) error {
	if err := c.execute(cmd); err != nil {
		return err
	}
	switch result := cmd.Answer().(type) {
	case *command.Rows:
		defer result.Close()
		return c.answerRows(result)
	case *command.Bytes:
		defer result.Close()
		if c.stream != nil {
			return c.sendBytes(result)
		}
		return c.answerBytes(result)
	default:
		return c.answerWith(result)
	}
}

// answerWith makes the answer of the YSON of a value.
func (c *call) answerWith(value any) (err error) {
	if c.answer, err = rpcwire.FromValue(c.method.Output(), value); err != nil {
		return errs.Generic("Cannot write the answer of %s: %w", c.method.Name(), err)
	}
	return nil
}

func (c *call) answerRows(rows *command.Rows) error {
	descriptor, err := c.attachRows(rows, c.layoutOf(rows.Schema()).NewWriter())
	if err != nil {
		return err
	}
	answer := map[string]any{"rowset": descriptor}
	maps.Copy(answer, rows.Parameters)
	return c.answerWith(answer)
}

// layoutOf relies on a schema never changing once a stream has it.
func (c *call) layoutOf(s *schema.Schema) *rpcwire.Layout {
	layouts := &c.conn.listener.layouts
	layout, found := layouts.Get(s)
	if !found {
		const keptColumns = 8 << 10
		layout = rpcwire.NewLayout(s)
		layouts.Put(s, layout, float64(layout.Columns()+8)/keptColumns)
	}
	return layout
}

type rowsetWriter interface {
	row.Sink
	Size() int
	Rowset() []byte
	Descriptor() []byte
}

// attachRows adds a rowset to the attachments of the answer, and returns its descriptor.
func (c *call) attachRows(rows row.Source, w rowsetWriter) ([]byte, error) {
	const step = 64 << 10
	for held := 0; ; {
		record, err := rows.Next()
		if err == io.EOF {
			c.attach(w.Rowset())
			return w.Descriptor(), nil
		}
		if err == nil {
			err = w.Write(record)
		}
		if err == nil && w.Size() > held+step {
			err = c.memory.Hold(int64(w.Size() - held))
			held = w.Size()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (c *call) attach(data []byte) {
	if len(data) == 0 { // the C++ client aborts its process if a job's output has no attachment
		c.attached = append(c.attached, []byte{})
	}
	c.attached = slices.AppendSeq(c.attached, slices.Chunk(data, maxAttachment))
}

func (c *call) answerBytes(content io.Reader) error {
	data, err := io.ReadAll(c.input.Held(content))
	if err != nil {
		return err
	}
	c.attach(data)
	return c.answerWith(map[string]int{"end_offset": len(data), "total_size": len(data)})
}
