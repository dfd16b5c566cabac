package rpcwire

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// budget is a [Memory] of so many bytes.
type budget int64

var errNoRoom = errors.New("no room")

func (b *budget) Hold(size int64) error {
	if size > int64(*b) {
		return errNoRoom
	}
	*b -= budget(size)
	return nil
}

func TestChecksum(t *testing.T) {
	if got := checksum([]byte("123456789")); got != 0xb3f7fb232cb99be2 {
		t.Errorf("got %#x", got)
	}
	if got := le.Uint64(Packet{ID: HandshakeID}.Head([][]byte{nil})[28:]); got != 0x33d171815cb74fb8 {
		t.Errorf("a handshake has %#x", got)
	}
}

func TestARowsetHasItsKnownBytes(t *testing.T) {
	w := NewLayout(nil).NewWriter()
	if err := w.WriteRow(row.Row{{Name: "k", Value: row.Int64(9)}}, nil); err != nil {
		t.Fatal(err)
	}
	if got := hex.EncodeToString(w.Rowset()); got != "0100000000000000010000000000000000000300000000000900000000000000" {
		t.Errorf("got %s", got)
	}
}

func TestASizeTakesNoMemoryUntilItsBytesCome(t *testing.T) {
	head := Packet{}.Head([][]byte{{}})
	le.PutUint32(head[fixedSize:], 1<<30)
	clear(head[fixedSize+4:])
	r := NewPacketReader(bufio.NewReader(bytes.NewReader(head)))
	if _, err := r.Next(); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Rest(new(budget(1 << 20))); err != io.EOF {
		t.Errorf("got %v", err)
	}
}

func TestAMessageOfTooManyFieldsIsRefused(t *testing.T) {
	emptyEntries := bytes.Repeat([]byte{0x1a, 0}, maxFields/messageWeight+1)
	if err := Unmarshal(emptyEntries, new(pb.RowsetDescriptor)); err == nil || !strings.Contains(err.Error(), "fields") {
		t.Errorf("got %v", err)
	}
}

func TestAnErrorThatIsTooDeepKeepsItsCode(t *testing.T) {
	tree := yterrors.Errorf(yterrors.CodeResolveError, "the cause")
	for range yson.MaxDepth {
		tree = yterrors.Errorf(yterrors.CodeAlreadyExists, "around: %w", tree)
	}
	node, err := ToYSON(pb.API().Messages().ByName("Error"), MarshalError(tree))
	var got yterrors.Error
	if err := errors.Join(err, yson.Unmarshal(node, &got)); err != nil || got.Code != tree.Code {
		t.Errorf("got %v, %v", got.Code, err)
	}
}

func FuzzPacket(f *testing.F) {
	parts := [][]byte{[]byte("rpci"), nil, {}}
	seed := append(Packet{WantsAck: true}.Head(parts), parts[0]...)
	f.Add(slices.Clone(seed))
	clear(seed[28:fixedSize])
	clear(seed[fixedSize+12 : len(seed)-4])
	f.Add(seed)
	read := func(data []byte) (Packet, [][]byte, error) {
		r := NewPacketReader(bufio.NewReader(bytes.NewReader(data)))
		p, err := r.Next()
		if err != nil {
			return p, nil, err
		}
		parts, err := r.Rest(new(budget(1 << 20)))
		return p, parts, err
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, parts, err := read(data)
		if err != nil {
			return
		}
		again, same, err := read(append(p.Head(parts), bytes.Join(parts, nil)...))
		if err != nil || again != p || !reflect.DeepEqual(same, parts) {
			t.Fatalf("%v %q came back as %v %q, %v", p, parts, again, same, err)
		}
	})
}

func FuzzEnvelope(f *testing.F) {
	header := func(codec *int32) []byte { return Header(TagRequest, &pb.RequestHeader{RequestCodec: codec}) }
	f.Add(header(nil), Body(&pb.LookupRequest{Path: new("//t")}, true))
	f.Add(header(new(int32(1))), snappy.Encode(nil, []byte("text")))
	f.Add(header(new(int32(4))), []byte("\x01\x00\x00\x40\x01\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x10x"))
	for _, codec := range []int32{2, 8, 26} {
		f.Add(header(&codec), []byte("\x01\x00\x00\x00\x00\x00\x00\x00packed"))
	}
	f.Fuzz(func(t *testing.T, first, body []byte) {
		parsed, err := ParseHeader(first)
		request, isRequest := parsed.(*pb.RequestHeader)
		if err != nil || !isRequest {
			return
		}
		const limit = 1 << 20
		message, _ := OpenBody(request.RequestCodec, body, [][]byte{body, nil}, new(budget(limit)))
		if len(message) > max(limit, len(body)) {
			t.Fatalf("a body has grown to %d bytes", len(message))
		}
	})
}

func FuzzMessage(f *testing.F) {
	shapes := pb.API().Messages()
	for i := range shapes.Len() {
		f.Add(uint8(i), []byte("\x0a\x03//t\x12\x01#\x18\x01"))
	}
	f.Fuzz(func(t *testing.T, index uint8, data []byte) {
		node, err := ToYSON(shapes.Get(int(index)%shapes.Len()), data)
		// Only a repeated key of an attribute is left for the reader of the YSON to find.
		if invalid := yson.Valid(node); err == nil && invalid != nil && !strings.Contains(strings.ToLower(invalid.Error()), "key") {
			t.Fatalf("%q: %v", node, invalid)
		}
	})
}

func FuzzRowset(f *testing.F) {
	names := []string{"a", "b", "c"}
	write := func(rows []row.Row) []byte {
		w := NewLayout(nil).NewWriter()
		for _, name := range names {
			_, _ = w.idOf(name, typeString)
		}
		for _, cells := range rows {
			_ = w.WriteRow(cells, nil)
		}
		return w.Rowset()
	}
	read := func(data []byte) (rows []row.Row, err error) {
		r, err := NewRowReader(names, nil, data[:len(data)/2], data[len(data)/2:])
		for err == nil {
			var record *row.Record
			if record, err = r.Next(); err == nil {
				rows = append(rows, append(row.Row{}, record.Row...))
			}
		}
		return rows, err
	}
	seed := write([]row.Row{
		{{Name: "b", Value: row.String("text")}, {Name: "a", Value: row.Any("[]")}, {Name: "c"}},
		{{Name: "a", Value: row.Double(1)}, {Name: "b", Value: row.Boolean(true)}},
	})
	f.Add(seed)
	f.Add(AppendPair(nil, nil, seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, rows, err := SplitBlock(data); err == nil {
			data = rows
		}
		rows, err := read(data)
		if err != io.EOF {
			return
		}
		if again, err := read(write(rows)); err != io.EOF || !reflect.DeepEqual(again, rows) {
			t.Fatalf("%v came back as %v, %v", rows, again, err)
		}
	})
}
