package rpc_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

const file = `{path="//tmp/f"}`

func (p peer) readFile() string {
	p.t.Helper()
	call := p.New("ReadFile")
	suite.Check(p.t, call.Write(nil)) // ahead of its request
	suite.Check(p.t, call.Start(file))
	return string(bytes.Join(p.drain(call)[1:], nil))
}

func TestPayloadsArePutInOrder(t *testing.T) {
	_, p := connect(t, rpctest.Go, yttest.File("//tmp/f", nil))
	call, _ := p.open("WriteFile", file)
	suite.Check(t, call.WriteAt(2, nil))
	suite.Check(t, call.WriteAt(1, []byte("c")))
	suite.Check(t, call.WriteAt(0, []byte("a"), []byte{}, []byte("b")))
	_, err := call.Wait()
	suite.Check(t, err)
	equal(t, p.readFile(), "abc")
}

func TestAReaderGetsNoMoreThanItsWindow(t *testing.T) {
	_, p := connect(t, rpctest.Go, yttest.File("//tmp/f", make([]byte, 1<<20)))
	call := p.New("ReadFile")
	call.Header.Streaming = &pb.RequestHeader_Streaming{WindowSize: new(int64(1)), WriteTimeout: new(int64(1000))}
	suite.Check(t, call.Start(file))
	suite.Check(t, call.Write(nil))
	_, err := call.Peek()
	suite.Check(t, err)
	_, err = call.Peek()
	suite.WantCode(t, err, yterrors.CodeTimeout)
}

func TestAWriteThatIsCutOffCommitsNothing(t *testing.T) {
	for name, cut := range map[string]func(peer, *rpctest.Call) error{
		"cancelled": func(p peer, call *rpctest.Call) error { return p.Send(rpcwire.TagCancel, call.Header) },
		"repeated":  func(_ peer, call *rpctest.Call) error { return call.WriteAt(0, nil) },
		"overfed":   func(_ peer, call *rpctest.Call) error { return call.Feed(1000) },
		"closed":    func(p peer, _ *rpctest.Call) error { return p.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			cluster, p := connect(t, rpctest.Go, yttest.File("//tmp/f", []byte("old")))
			call, _ := p.open("WriteFile", file)
			suite.Check(t, call.Write([]byte("new")))
			suite.Check(t, cut(p, call))
			if _, err := call.Wait(); err == nil {
				t.Error("the write has succeeded")
			}
			for !slices.ContainsFunc(cluster.Calls(), func(c yttest.Call) bool { return c.Err != nil }) {
				time.Sleep(time.Millisecond)
			}
			equal(t, dial(t, cluster.RPCAddr(), rpctest.Go).readFile(), "old")
		})
	}
}

func TestColumnsAreNamedWhenTheyFirstAppear(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	p.do("CreateNode", `{path="//tmp/t";type=table}`)
	var rows []row.Row
	var want, got lines
	for i := range 20 {
		rows = append(rows, row.Row{{Name: fmt.Sprint("c", i), Value: row.String(strings.Repeat("x", 100_000))}})
		want = append(want, text(rows[i]))
	}
	suite.Check(t, p.WriteTable(table, row.StreamOf(nil, rows...)))
	suite.Check(t, p.ReadTable(table, &got))
	equal(t, slices.Equal(got, want), true)
}

func TestAnyValuesAreUnpackedUnlessTheReaderDeclines(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	p.do("CreateNode", `{path="//tmp/t";type=table;attributes={schema=[{name=v;type=any}]}}`)
	suite.Check(t, p.WriteTable(table, row.StreamOf(nil, parseRows(t, "{v=5}")...)))
	for option, want := range map[string][]byte{
		"":                            words(1, 1, head(0, 3, 0, 0), 5),
		"enable_any_unpacking=%false": words(1, 1, head(0, 0x11, 0, 2), 0x0a02),
		"enable_table_index=%true":    words(1, 2, head(0, 3, 0, 0), 5, head(1, 3, 0, 0), 0),
	} {
		call := p.New("ReadTable")
		suite.Check(t, call.Write(nil))
		suite.Check(t, call.Start(`{path="//tmp/t";`+option+"}"))
		_, err := call.Read()
		suite.Check(t, err)
		_, rows, err := call.ReadBlock()
		suite.Check(t, err)
		equal(t, string(rows), string(want))
	}
}

func TestAPartitionIsReadByItsCookie(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	p.do("CreateNode", `{path="//tmp/t";type=table}`)
	suite.Check(t, p.WriteTable(table, row.StreamOf(nil, parseRows(t, "{v=5}")...)))
	parts := p.do("PartitionTables", `{paths=["//tmp/t"];partition_mode=ordered;data_weight_per_partition=100;enable_cookies=%true}`)
	cookie := parts["partitions"].([]any)[0].(map[string]any)["cookie"]
	call := p.New("ReadTablePartition")
	suite.Check(t, call.Write(nil))
	suite.Check(t, call.Start(text(answer{"cookie": cookie})))
	blocks := p.drain(call)
	equal(t, len(blocks[0]), 0)
	_, rows, err := rpcwire.SplitBlock(blocks[1])
	suite.Check(t, err)
	equal(t, string(rows), string(words(1, 1, head(0, 3, 0, 0), 5)))
}
