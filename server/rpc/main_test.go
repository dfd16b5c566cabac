package rpc_test

import (
	"encoding/binary"
	"io"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/server/rpc"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// peer is a connection whose failures fail the test.
type peer struct {
	*rpctest.Client
	t *testing.T
}

func dial(t *testing.T, address string, dialect rpctest.Dialect) peer {
	t.Helper()
	c, err := rpctest.Dial(address, dialect)
	suite.Check(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return peer{c, t}
}

func connect(t *testing.T, dialect rpctest.Dialect, options ...yttest.Option) (*yttest.Cluster, peer) {
	t.Helper()
	cluster := yttest.New(t, options...)
	return cluster, dial(t, cluster.RPCAddr(), dialect)
}

// listen serves a new instance with a config that yttest does not offer.
func listen(t *testing.T, config server.Config) (*server.Server, *rpc.Listener) {
	t.Helper()
	c, err := miniyt.Open()
	suite.Check(t, err)
	srv := server.New(c, config)
	proxy, err := rpc.Listen(srv, "127.0.0.1:0")
	suite.Check(t, err)
	t.Cleanup(func() {
		suite.Check(t, proxy.Close())
		suite.Check(t, c.Close())
	})
	return srv, proxy
}

type answer map[string]any

func (p peer) do(method, body string, attachments ...[]byte) (decoded answer) {
	p.t.Helper()
	a, err := p.New(method).Do(body, attachments...)
	suite.Check(p.t, err)
	suite.Check(p.t, a.Decode(&decoded))
	return decoded
}

func (p peer) fails(method, body string, attachments ...[]byte) error {
	_, err := p.New(method).Do(body, attachments...)
	return err
}

func (p peer) get(path string) string {
	p.t.Helper()
	return text(p.do("GetNode", `{path="`+path+`"}`)["value"])
}

func text(v any) string {
	data, _ := yson.Marshal(v)
	return strings.NewReplacer(";}", "}", ";]", "]", ";>", ">").Replace(string(data))
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantText(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

// wantClosed reads up to the end of the connection, which fails the test's own deadline if there is none.
func (p peer) wantClosed() {
	p.t.Helper()
	if _, err := io.Copy(io.Discard, p.Socket); os.IsTimeout(err) {
		p.t.Error("the connection is still open")
	}
}

const (
	table       = "//tmp/t"
	key         = "{name=k;type=int64;sort_order=ascending};"
	plainSchema = key + "{name=a;type=int64};{name=b;type=int64}"
	queueSchema = "{name=a;type=int64}"
)

func (p peer) mount(columns string) {
	p.t.Helper()
	p.do("CreateNode", `{path="//tmp/t";type=table;attributes={dynamic=%true;schema=[`+columns+`]}}`)
	p.do("MountTable", `{path="//tmp/t"}`)
}

func (p peer) begin() string {
	p.t.Helper()
	return p.do("StartTransaction", "{type=tablet;sticky=%true}")["transaction_id"].(string)
}

func (p peer) commit(tx string) error {
	return p.fails("CommitTransaction", `{transaction_id="`+tx+`"}`)
}

func parseRows(t testing.TB, list string) (rows []row.Row) {
	t.Helper()
	suite.Check(t, yson.Unmarshal([]byte("["+list+"]"), &rows))
	return rows
}

// writes returns a request that writes rows, and its attachment.
func writes(t *testing.T, tx, list string) (*pb.ModifyRequest, []byte) {
	t.Helper()
	id, err := guid.ParseString(tx)
	suite.Check(t, err)
	rows := parseRows(t, list)
	descriptor, data := rpctest.Rowset(rows...)
	request := &pb.ModifyRequest{TransactionId: rpcwire.NewGuid(id), Path: new(table), Rowset: descriptor}
	request.Types = make([]int32, len(rows))
	return request, data
}

func (p peer) modify(request *pb.ModifyRequest, rows []byte) error {
	call := p.New("ModifyRows")
	suite.Check(p.t, call.StartWith(request, rows))
	_, err := call.Wait()
	return err
}

// put writes rows in a transaction of their own.
func (p peer) put(list string) {
	p.t.Helper()
	tx := p.begin()
	suite.Check(p.t, p.modify(writes(p.t, tx, list)))
	suite.Check(p.t, p.commit(tx))
}

// rowsOf returns the rows of an answer as text, and their descriptor.
func (p peer) rowsOf(method, body string, attachments ...[]byte) (string, *pb.RowsetDescriptor) {
	p.t.Helper()
	a, err := p.New(method).Do(body, attachments...)
	suite.Check(p.t, err)
	var encoded struct {
		Rowset []byte `yson:"rowset"`
	}
	suite.Check(p.t, a.Decode(&encoded))
	descriptor := new(pb.RowsetDescriptor)
	suite.Check(p.t, proto.Unmarshal(encoded.Rowset, descriptor))
	names, err := rpcwire.AppendNames(nil, descriptor)
	suite.Check(p.t, err)
	rows, err := rpcwire.NewRowReader(names, a.Attachments...)
	suite.Check(p.t, err)
	var all lines
	suite.Check(p.t, row.Copy(&all, rows))
	return strings.Join(all, ";"), descriptor
}

func (p peer) selectAll(columns string) string {
	p.t.Helper()
	rows, _ := p.rowsOf("SelectRows", `{query="`+columns+` from [//tmp/t] limit 1000"}`)
	return rows
}

type lines []string

func (l *lines) Write(record *row.Record) error {
	*l = append(*l, text(record))
	return nil
}

// words spells bytes of the protocol without the code under test.
func words(values ...uint64) (data []byte) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint64(data, v)
	}
	return data
}

// head returns the first word of a value.
func head(id, typ, flags, length uint64) uint64 { return id | typ<<16 | flags<<24 | length<<32 }
