package rpc_test

// The Java and Go SDKs differ from the C++ driver in ways that only their source shows. These tests replay them.
// rpctest checks on every call the form of the answer, its required fields, the order of acks and the count of parts.

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func forBoth(t *testing.T, test func(*testing.T, *yttest.Cluster, peer)) {
	for name, dialect := range map[string]rpctest.Dialect{"Java": rpctest.Java, "Go": rpctest.Go} {
		t.Run(name, func(t *testing.T) {
			cluster, p := connect(t, dialect)
			test(t, cluster, p)
		})
	}
}

func TestAnEmptyAnswerHasABodyInTheFormOfItsRequest(t *testing.T) {
	forBoth(t, func(t *testing.T, _ *yttest.Cluster, p peer) {
		equal(t, len(p.do("SetNode", `{path="//tmp/n";input=1}`)), 0)
		equal(t, p.get("//tmp/n"), "1")
		equal(t, p.Unacked(), 0)
	})
}

func TestJavaKeepsItsConnectionAliveWithDiscover(t *testing.T) {
	_, p := connect(t, rpctest.Java, yttest.Tokens(map[string]string{"secret": "root"}))
	call := p.New("Discover")
	call.Header.MajorVersion, call.Header.RequestCodec = new(int32(-1)), new(int32(0))
	a, err := call.Do("{}")
	suite.Check(t, err)
	equal(t, string(a.Body), "\x08\x01")

	call = p.New("DiscoverProxies")
	call.Header.Service, call.Header.MajorVersion = new("DiscoveryService"), new(int32(0))
	a, err = call.Do("{}")
	suite.Check(t, err)
	var found answer
	suite.Check(t, a.Decode(&found))
	equal(t, text(found), fmt.Sprintf("{proxies=[%q]}", p.Socket.RemoteAddr()))
}

// recorder keeps what is read from a socket.
type recorder struct {
	net.Conn
	read *bytes.Buffer
}

func (r recorder) Read(p []byte) (int, error) { return io.TeeReader(r.Conn, r.read).Read(p) }

func TestEveryChecksumIsComputedThoughJavaSendsNone(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	var got, want bytes.Buffer
	p.Use(recorder{p.Socket, &got})
	p.get("//tmp")
	packets := rpcwire.NewPacketReader(bufio.NewReader(bytes.NewReader(got.Bytes())))
	for range 2 { // the ack and the response, with no handshake before them
		packet, err := packets.Next()
		suite.Check(t, err)
		parts, err := packets.Rest(nil)
		suite.Check(t, err)
		want.Write(packet.Head(parts))
		want.Write(bytes.Join(parts, nil))
	}
	equal(t, got.String(), want.String())
}

func TestGoGetsManyRowsInFewParts(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.mount(key + "{name=s;type=string}")
	var rows strings.Builder
	for k := range 100 {
		fmt.Fprintf(&rows, "{k=%d;s=%s};", k, strings.Repeat("x", 70_000))
	}
	p.put(rows.String())
	equal(t, len(p.selectAll("*")), rows.Len()-1)
}

func TestTheAckComesBeforeTheWorkAndACancelEndsIt(t *testing.T) {
	forBoth(t, func(t *testing.T, cluster *yttest.Cluster, p peer) {
		rule := cluster.Inject(yttest.Fault{Command: "set", Delay: time.Hour})
		call := p.New("SetNode")
		suite.Check(t, call.Start(`{path="//tmp/n";input=1}`))
		ack, err := p.Read()
		suite.Check(t, err)
		equal(t, ack.Type, rpcwire.Ack)
		for rule.Fired() == 0 {
			p.get("//tmp")
		}
		// Go's cancel holds the header of a request, and has a second part.
		suite.Check(t, p.Send(rpcwire.TagCancel, p.New("SetNode").Header, []byte{}))
		suite.Check(t, p.Send(rpcwire.TagCancel, call.Header, []byte{}))
		_, err = call.Wait()
		suite.WantCode(t, err, yterrors.CodeCanceled)
		equal(t, text(p.do("ExistsNode", `{path="//tmp/n"}`)), "{value=%false}")
	})
}

func TestARetryGetsTheFirstAnswer(t *testing.T) {
	forBoth(t, func(t *testing.T, _ *yttest.Cluster, p peer) {
		for method, body := range map[string]string{
			"CreateNode": `{path="//tmp/m";type=map_node;`, "StartTransaction": "{type=master;sticky=%true;",
		} {
			body += fmt.Sprintf("mutation_id=%q;", guid.New())
			first := p.do(method, body+"}")
			retry := p.New(method)
			if p.Envelope {
				retry.Header.Retry = new(true)
				body += "retry=%false"
			} else {
				body += "retry=%true"
			}
			a, err := retry.Do(body + "}")
			suite.Check(t, err)
			var second answer
			suite.Check(t, a.Decode(&second))
			delete(first, "source_id")
			delete(second, "source_id")
			equal(t, text(second), text(first))
		}
	})
}

func TestJavaNamesItsUserBesideTheToken(t *testing.T) {
	_, p := connect(t, rpctest.Java, yttest.Users("ann"), yttest.Tokens(map[string]string{"a": "ann", "r": "root"}))
	p.Token, p.User = "a", "ann"
	equal(t, text(p.do("GetCurrentUser", "{}")), "{user=ann}")
	for _, p.Token = range []string{"r", "wrong", ""} {
		err := p.fails("GetCurrentUser", "{}")
		equal(t, yterrors.Convert(err).Code, rpcwire.CodeAuthenticationFailed)
	}
}

func TestBothFiltersOfAttributes(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	p.do("CreateNode", `{path="//tmp/d/m";recursive=%true;type=map_node;attributes={a=1;b={c=2;d=3}}}`)
	for filter, want := range map[string]string{
		"legacy_filter={keys=[a]}":                                 "[<a=1>m]",
		"legacy_filter={all=%true}":                                "[m]",
		"legacy_filter={keys=[a]};filter_of_attributes={keys=[b]}": "[<b={c=2;d=3}>m]",
		`filter_of_attributes={paths=["/b/d"]}`:                    "[<b={d=3}>m]",
	} {
		equal(t, text(p.do("ListNode", `{path="//tmp/d";`+filter+"}")["value"]), want)
	}
}

func TestGoLocksRowsByTheSchemaOfTheMountInfo(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.mount(key + "{name=a;type=int64;lock=first};{name=b;type=int64;lock=second}")
	var s pb.TableSchema
	suite.Check(t, proto.Unmarshal([]byte(p.do("GetTableMountInfo", `{path="//tmp/t"}`)["schema"].(string)), &s))
	equal(t, s.Columns[2].GetLock(), "second")
	equal(t, s.Columns[0].SortOrder != nil && s.Columns[1].SortOrder == nil, true)

	const exclusiveInSecond = 3 << 8
	for other, conflicts := range map[string]bool{"{k=1;a=1}": false, "{k=1;b=1}": true} {
		tx := p.begin()
		request, keys := writes(t, tx, "{k=1}")
		request.Types = []int32{3}
		request.WideLocks = []*pb.ModifyRequest_Locks{{Bitmap: []uint64{exclusiveInSecond}, Size: new(int32(3))}}
		call := p.New("ModifyRows")
		call.Header.RequiredFeatures = []int32{1}
		suite.Check(t, call.StartWith(request, keys))
		_, err := call.Wait()
		suite.Check(t, err)
		p.put(other)
		equal(t, yterrors.ContainsErrorCode(p.commit(tx), yterrors.CodeTransactionLockConflict), conflicts)
	}
}

func TestJavaHasSeveralWritesInFlightWithoutNumbers(t *testing.T) {
	cluster, p := connect(t, rpctest.Java)
	p.mount(queueSchema)
	cluster.Inject(yttest.Fault{Command: "insert_rows", Delay: 20 * time.Millisecond})
	tx := p.begin()
	var want []string
	for a := range 50 {
		want = append(want, fmt.Sprintf("{a=%d}", a))
		request, rows := writes(t, tx, want[a])
		suite.Check(t, p.New("ModifyRows").StartWith(request, rows))
	}
	suite.Check(t, p.commit(tx))
	equal(t, p.selectAll("a"), strings.Join(want, ";"))
}

func TestAggregateFlags(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	p.mount(key + "{name=a;type=int64;aggregate=sum};{name=b;type=int64;aggregate=sum};{name=c;type=int64}")
	for _, step := range []struct {
		a, b, c uint64
		want    string
	}{
		{0, 0, 0, "{a=1;b=2;c=3}"},
		{1, 1, 1, "{a=2;b=4;c=3}"}, // Java flags every value column
		{0, 1, 0, "{a=1;b=6;c=3}"},
	} {
		tx := p.begin()
		request, _ := writes(t, tx, "{k=0;a=0;b=0;c=0}")
		rows := words(1, 4, head(0, 3, 0, 0), 7, head(1, 3, step.a, 0), 1, head(2, 3, step.b, 0), 2, head(3, 3, step.c, 0), 3)
		suite.Check(t, p.modify(request, rows))
		suite.Check(t, p.commit(tx))
		equal(t, p.selectAll("a, b, c"), step.want)
	}
}

func TestGoKeepsAnOmittedFieldAndWritesAnyValuesItsOwnWay(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.mount(key + "{name=free;type=any};{name=list;type_v3={type_name=optional;item={type_name=list;item=int8}}}")
	p.put("{k=1;free=5}")   // a bare scalar
	p.put("{k=1;list=[1]}") // a composite of type 0x11
	a, err := p.New("LookupRows").Do(`{path="//tmp/t";rowset={entries=[{name=unused};{name=k}]}}`,
		nil, words(2, 1, head(1, 3, 0, 0))[:20], words(0, 1, 1, head(1, 3, 0, 0), 2)[4:])
	suite.Check(t, err)
	const five, listOfOne = 0x0a02, 0x5d3b02025b // in binary YSON
	want := words(2, 3, head(0, 3, 0, 0), 1, head(1, 0x11, 0, 2), five, head(2, 0x12, 0, 5), listOfOne, 1<<64-1)
	equal(t, fmt.Sprintf("%x", a.Attachments), fmt.Sprintf("%x", [][]byte{want}))

	_, descriptor := p.rowsOf("SelectRows", `{query="list, free, k + 1 as n from [//tmp/t]"}`)
	for i, typ := range []int32{0x12, 0x11, 3} {
		equal(t, descriptor.Entries[i].GetType(), typ)
	}
	equal(t, descriptor.Schema.Columns[0].GetType(), 0x11)
	equal(t, bytes.Contains(descriptor.Schema.Columns[0].TypeV3, []byte("int8")), true)
}

func TestJavaReadsVersionedKeysByTheTypesOfTheEntries(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	p.mount(key + "{name=s;type=string;sort_order=ascending};{name=n;type=double;sort_order=ascending};{name=a;type=int64}")
	tx := p.begin()
	suite.Check(t, p.modify(writes(t, tx, "{k=1;s=x;a=9}")))
	at := p.do("CommitTransaction", `{transaction_id="`+tx+`"}`)["primary_commit_timestamp"].(uint64)
	_, keys := rpctest.Rowset(parseRows(t, "{k=1;s=x}")...)
	a, err := p.New("VersionedLookupRows").Do(`{path="//tmp/t";rowset={entries=[{name=k};{name=s}]}}`, keys)
	suite.Check(t, err)
	const oneValueThreeKeys, oneWrite, thirdIsNull = 1 | 3<<32, 1, 4
	want := words(1, oneValueThreeKeys, oneWrite, at, thirdIsNull, 1, 1, 'x', head(3, 3, 0, 0), 9, at)
	equal(t, fmt.Sprintf("%x", a.Attachments[0]), fmt.Sprintf("%x", want))

	var lookup pb.LookupAnswer
	var descriptor pb.RowsetDescriptor
	suite.Check(t, proto.Unmarshal(a.Body, &lookup))
	suite.Check(t, proto.Unmarshal(lookup.Rowset, &descriptor))
	equal(t, descriptor.GetKind(), 2)
	for i, typ := range []int32{3, 0x10, 5, 3} {
		equal(t, descriptor.Entries[i].GetType(), typ)
	}
}

// open starts a write, and returns the attachments of the server's stream.
func (p peer) open(method, body string) (call *rpctest.Call, attachments [][]byte) {
	p.t.Helper()
	call = p.New(method)
	suite.Check(p.t, call.Start(body))
	return call, p.drain(call)
}

func (p peer) drain(call *rpctest.Call) (attachments [][]byte) {
	p.t.Helper()
	for {
		attachment, err := call.Read()
		if err == io.EOF {
			return attachments
		}
		suite.Check(p.t, err)
		attachments = append(attachments, attachment)
	}
}

// finish ends the client's stream, all of which the server must acknowledge before it answers.
func (p peer) finish(call *rpctest.Call) {
	p.t.Helper()
	suite.Check(p.t, call.Write(nil))
	_, err := call.Wait()
	suite.Check(p.t, err)
	equal(p.t, call.Fed, call.Written)
}

func formatted(data string) []byte {
	return rpcwire.AppendPair(nil, rpcwire.Marshal(&pb.RowsetDescriptor{Format: new(int32(2))}), []byte(data))
}

func TestJavasRetryingWriterAndItsFormats(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	const skiff = "<table_skiff_schemas=[{wire_type=tuple;children=[{name=n;wire_type=int64}]}]>skiff"
	skiffRow := func(n uint64) string { return "\x00\x00" + string(words(n)) }
	descriptor, wire := rpctest.Rowset(parseRows(t, "{n=1}")...)

	outer := fmt.Sprintf("transaction_id=%q", p.do("StartTransaction", "{type=master}")["transaction_id"])
	p.do("CreateNode", `{path="//tmp/t";type=table;attributes={schema=[{name=n;type=int64}]};`+outer+"}")
	id := p.do("LockNode", `{path="//tmp/t";mode=exclusive;`+outer+"}")["node_id"]
	for _, chunk := range []struct {
		attributes, format string
		blocks             [][]byte
	}{
		{"", "#", [][]byte{rpcwire.AppendPair(nil, rpcwire.Marshal(descriptor), wire), rpcwire.AppendPair(nil, nil, wire)}},
		{"<append=%true>", skiff, [][]byte{formatted(skiffRow(2))}},
		{"<append=%true>", "yson", [][]byte{formatted("{n=3};{n"), formatted("=4};")}},
	} {
		nested := fmt.Sprintf("transaction_id=%q", p.do("StartTransaction", "{type=master;"+outer+"}")["transaction_id"])
		call, meta := p.open("WriteTable", fmt.Sprintf(`{path="%s#%s";input_format=%s;%s}`, chunk.attributes, id, chunk.format, nested))
		equal(t, len(meta), 1)
		var opened pb.WriteTableMeta
		suite.Check(t, proto.Unmarshal(meta[0], &opened))
		equal(t, opened.Schema.Columns[0].GetName(), "n")
		suite.Check(t, call.Write(chunk.blocks...))
		p.finish(call)
		p.do("CommitTransaction", "{"+nested+"}")
	}
	p.do("CommitTransaction", "{"+outer+"}")

	var rows lines
	suite.Check(t, p.ReadTable(table, &rows))
	equal(t, strings.Join(rows, ""), "{n=1}{n=1}{n=2}{n=3}{n=4}")
	for _, request := range []string{"rows_as=format", "rows_as=arrow;rows_as_unless_arrow=format"} {
		call := p.New("ReadTable")
		suite.Check(t, call.Start(`{path="//tmp/t[#3:]";output_format=`+skiff+";"+request+"}"))
		suite.Check(t, call.Write(nil))
		meta, err := call.Read()
		suite.Check(t, err)
		var opened pb.ReadTableMeta
		suite.Check(t, proto.Unmarshal(meta, &opened))
		equal(t, opened.GetStartRowIndex(), 3)
		for _, want := range []string{skiffRow(3) + skiffRow(4), ""} {
			descriptor, data, err := call.ReadBlock()
			suite.Check(t, err)
			equal(t, descriptor.GetFormat(), 2)
			equal(t, string(data), want)
		}
	}
}

func TestGoMovesAFileInLargeAttachments(t *testing.T) {
	_, p := connect(t, rpctest.Go, yttest.File("//tmp/f", nil))
	content := bytes.Repeat([]byte("01234567"), 1<<20)
	call, meta := p.open("WriteFile", `{path="//tmp/f"}`)
	equal(t, len(meta), 0)
	suite.Check(t, call.Write(content))
	p.finish(call)

	call = p.New("ReadFile")
	suite.Check(t, call.Start(`{path="//tmp/f"}`))
	suite.Check(t, call.Write(nil))
	equal(t, bytes.Equal(bytes.Join(p.drain(call)[1:], nil), content), true)
}

func TestJavasPingsKeepItsTransactionAlive(t *testing.T) {
	cluster, p := connect(t, rpctest.Java)
	for _, typ := range []string{"master", "tablet"} {
		start := func() string {
			return fmt.Sprintf("{transaction_id=%q}", p.do("StartTransaction", "{sticky=%true;timeout=15000;type="+typ+"}")["transaction_id"])
		}
		pinged, idle := start(), start()
		equal(t, text(p.do("AttachTransaction", pinged)["timeout"]), "15000")
		for range 4 {
			cluster.Advance(5 * time.Second)
			p.do("PingTransaction", pinged)
		}
		p.do("CommitTransaction", pinged)
		suite.WantCode(t, p.fails("AttachTransaction", idle), yterrors.CodeNoSuchTransaction)
	}
}

func TestGoAltersWithAnEntityAndReshardsWithIdsOfZero(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.do("CreateNode", `{path="//tmp/t";type=table;attributes={schema=<unique_keys=%true>[`+key+
		`{name=l;type=int64;sort_order=ascending};{name=a;type=int64}]}}`)
	// rpctest would leave the entity out: path, schema and dynamic.
	body := "\x0a\x07//tmp/t" + "\x12\x01#" + "\x18\x01"
	call := p.New("AlterTable")
	suite.Check(t, p.Send(rpcwire.TagRequest, call.Header, []byte(body)))
	_, err := call.Wait()
	suite.Check(t, err)
	equal(t, p.get("//tmp/t/@key_columns"), "[k;l]")

	p.do("ReshardTable", `{path="//tmp/t"}`, words(2, 0, 2, head(0, 3, 0, 0), 5, head(0, 3, 0, 0), 6))
	equal(t, p.get("//tmp/t/@pivot_keys"), "[[];[5;6]]")
}

func TestGoFindsTheNumbersOfAProducerEvenIfTheyAreZero(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.mount(queueSchema)
	p.do("CreateNode", `{path="//tmp/p";type=queue_producer}`)
	const session = `producer_path="//tmp/p";queue_path="//tmp/t";session_id=s`
	equal(t, text(p.do("CreateQueueProducerSession", "{"+session+"}")), "{epoch=0;sequence_number=-1}")
	descriptor, rows := rpctest.Rowset(row.Row{{Name: "a", Value: row.Int64(1)}})
	tx := p.begin()
	push := fmt.Sprintf("{%s;epoch=0;sequence_number=0;transaction_id=%q;rowset=%s}", session, tx, text(rpcwire.Marshal(descriptor)))
	equal(t, text(p.do("PushQueueProducer", push, rows)), "{last_sequence_number=0;skipped_row_count=0}")
	suite.Check(t, p.commit(tx))
	pulled, _ := p.rowsOf("PullQueue", `{queue_path="//tmp/t";offset=0}`)
	equal(t, pulled, `{"$tablet_index"=0;"$row_index"=0;a=1}`)
}
