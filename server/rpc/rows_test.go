package rpc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func (p peer) modifyAs(number int64, tx, list string) error {
	request, rows := writes(p.t, tx, list)
	request.SequenceNumber = &number
	return p.modify(request, rows)
}

func TestWritesAreAppliedByTheirNumbers(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.mount(queueSchema)
	tx := p.begin()
	for _, n := range []int64{2, 1, 0, 3} {
		suite.Check(t, p.modifyAs(n, tx, fmt.Sprintf("{a=%d}", n)))
	}
	suite.Check(t, p.commit(tx))
	equal(t, p.selectAll("a"), "{a=0};{a=1};{a=2};{a=3}")
	suite.WantCode(t, p.modifyAs(5, tx, "{a=5}"), yterrors.CodeNoSuchTransaction)
}

func TestATransactionThatHasLostAWriteCommitsByNoDoor(t *testing.T) {
	for name, test := range map[string]struct {
		lose func(p peer, tx string)
		want yterrors.ErrorCode
	}{
		"a gap": {func(p peer, tx string) {
			suite.Check(p.t, p.modifyAs(0, tx, "{k=0;a=0}"))
			suite.Check(p.t, p.modifyAs(2, tx, "{k=2;a=2}"))
		}, rpcwire.CodeProtocolError},
		"an early request fails": {func(p peer, tx string) {
			suite.Check(p.t, p.modifyAs(1, tx, "{k=1;absent=1}"))
			wantText(p.t, p.modifyAs(0, tx, "{k=0;a=0}"), "absent")
		}, yterrors.CodeSchemaViolation},
		"a write fails": {func(p peer, tx string) {
			suite.Check(p.t, p.modify(writes(p.t, tx, "{k=0;a=0}")))
			wantText(p.t, p.modify(writes(p.t, tx, "{k=1;absent=1}")), "absent")
		}, yterrors.CodeSchemaViolation},
		"a number is used twice": {func(p peer, tx string) {
			suite.Check(p.t, p.modifyAs(0, tx, "{k=0;a=0}"))
			wantText(p.t, p.modifyAs(0, tx, "{k=1;a=1}"), "twice")
		}, rpcwire.CodeProtocolError},
		"a request is cut short": {func(p peer, tx string) {
			suite.Check(p.t, p.modify(writes(p.t, tx, "{k=0;a=0}")))
			request, _ := writes(p.t, tx, "{k=1;a=1}")
			wantText(p.t, p.modify(request, words(1)), "cut short")
		}, rpcwire.CodeProtocolError},
		"a batch lacks a part": {func(p peer, tx string) {
			suite.Check(p.t, p.modify(writes(p.t, tx, "{k=0;a=0}")))
			wantText(p.t, p.fails("BatchModifyRows", `{transaction_id="`+tx+`";part_counts=[1]}`), "fewer")
		}, rpcwire.CodeProtocolError},
		"the second half fails": {func(p peer, tx string) {
			request, rows := writes(p.t, tx, "{k=0};{k=1;absent=1}")
			request.Types[0] = 1
			wantText(p.t, p.modify(request, rows), "absent")
		}, yterrors.CodeSchemaViolation},
	} {
		t.Run(name, func(t *testing.T) {
			_, p := connect(t, rpctest.Go)
			p.mount(plainSchema)
			tx := p.begin()
			test.lose(p, tx)
			suite.WantCode(t, p.commit(tx), test.want)
			suite.WantCode(t, p.fails("AttachTransaction", `{transaction_id="`+tx+`"}`), yterrors.CodeNoSuchTransaction)
			equal(t, p.selectAll("*"), "")
		})
	}
}

func TestOneRequestMixesWritesAndDeletionsInOrder(t *testing.T) {
	cluster, p := connect(t, rpctest.Go)
	p.mount(plainSchema)
	tx := p.begin()
	request, rows := writes(t, tx, "{k=1;a=1};{k=2;a=2};{k=1};{k=2};{k=1;b=3}")
	request.Types = []int32{0, 0, 1, 1, 0}
	before := len(cluster.Calls())
	suite.Check(t, p.modify(request, rows))
	var commands []string
	for _, call := range cluster.Calls()[before:] {
		commands = append(commands, call.Command)
	}
	equal(t, strings.Join(commands, " "), "insert_rows delete_rows insert_rows")
	suite.Check(t, p.commit(tx))
	equal(t, p.selectAll("*"), "{k=1;a=#;b=3}")
}

func TestWhatAWriteRefuses(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.mount(plainSchema)
	for want, change := range map[string]func(*pb.ModifyRequest){
		"count mismatch":            func(r *pb.ModifyRequest) { r.Types = nil },
		"transaction_id":            func(r *pb.ModifyRequest) { r.TransactionId = nil },
		"allow_missing_key_columns": func(r *pb.ModifyRequest) { r.AllowMissingKeyColumns = new(true) },
		"upstream_replica_id":       func(r *pb.ModifyRequest) { r.UpstreamReplicaId = r.TransactionId },
		"row modification 2":        func(r *pb.ModifyRequest) { r.Types[0] = 2 },
		"names 1 columns":           func(r *pb.ModifyRequest) { r.Rowset.Entries = r.Rowset.Entries[:1] },
		"locks group 5":             func(r *pb.ModifyRequest) { r.ReadLocks = []uint32{1 << 5} },
	} {
		request, rows := writes(t, p.begin(), "{k=1;a=1}")
		change(request)
		wantText(t, p.modify(request, rows), want)
	}
	master := p.do("StartTransaction", "{type=master;sticky=%true}")["transaction_id"].(string)
	wantText(t, p.modify(writes(t, master, "{k=1;a=1}")), "master transaction")
	wantText(t, p.fails("StartTransaction", "{type=tablet}"), "sticky")
	wantText(t, p.fails("StartTransaction", "{type=master;start_timestamp=5}"), "start_timestamp")
	wantText(t, p.fails("CommitTransaction", `{transaction_id="`+master+`";additional_participant_cell_ids=["1-2-3-4"]}`), "additional")
}

func TestDetachingEndsOnlyATabletTransaction(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	for typ, lives := range map[string]bool{"master": true, "tablet": false} {
		tx := p.do("StartTransaction", "{sticky=%true;type="+typ+"}")["transaction_id"].(string)
		p.do("DetachTransaction", `{transaction_id="`+tx+`"}`)
		equal(t, p.commit(tx) == nil, lives)
	}
}

func TestSeveralLookupsInOneCall(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.mount(plainSchema)
	p.put("{k=1;a=10;b=11}")
	_, keys := rpctest.Rowset(parseRows(t, "{k=2};{k=1}")...)
	const part = `path="//tmp/t";rowset={entries=[{name=k}]}`
	a, err := p.New("MultiLookup").Do(
		"{parts=[{"+part+";columns=[b];attachment_count=2};{"+part+";columns=[a];keep_missing_rows=%false;attachment_count=1}]}",
		keys[:3], keys[3:], keys)
	suite.Check(t, err)
	suite.Check(t, a.Decode(new(answer)))
	want := [][]byte{words(2, 1<<64-1, 1, head(0, 3, 0, 0), 11), words(1, 1, head(0, 3, 0, 0), 10)}
	equal(t, fmt.Sprint(a.Attachments), fmt.Sprint(want))
}

func TestASelectSaysWhetherItIsWhole(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	p.mount(plainSchema)
	p.put("{k=1;a=1};{k=2;a=1};{k=3;a=1}")
	for limit, want := range map[string]string{
		"output_row_limit=3;input_row_limit=3": "false false", "output_row_limit=2": "false true", "input_row_limit=2": "true false",
	} {
		got := p.do("SelectRows", `{query="* from [//tmp/t]";fail_on_incomplete_result=%false;`+limit+"}")
		equal(t, fmt.Sprint(got["incomplete_input"], got["incomplete_output"]), want)
	}
}

func TestARangeOfTimestampsIsNotHandedOutAgain(t *testing.T) {
	_, p := connect(t, rpctest.Java)
	first := p.do("GenerateTimestamps", "{count=1000}")["timestamp"].(uint64)
	equal(t, p.do("GenerateTimestamps", "{}")["timestamp"].(uint64) >= first+1000, true)
	wantText(t, p.fails("GenerateTimestamps", "{count=0}"), "count")
}

func TestMountInfoIsForReadersAndWriters(t *testing.T) {
	_, p := connect(t, rpctest.Go, yttest.Users("writer", "other"))
	p.do("CreateNode", `{path="//tmp/t";type=table;attributes={inherit_acl=%false;
		acl=[{action=allow;subjects=[writer];permissions=[write]}]}}`)
	p.User = "writer"
	equal(t, p.do("GetTableMountInfo", `{path="//tmp/t"}`)["dynamic"], any(false))
	p.User = "other"
	suite.WantCode(t, p.fails("GetTableMountInfo", `{path="//tmp/t"}`), yterrors.CodeAuthorizationError)
}
