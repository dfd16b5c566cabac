package doors

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/server/rpc"
	"github.com/miniyt/miniyt/yt/guid"
)

var names = []string{"id", "title", "body", "owner", "estimate", "closed"}

// cellsOf returns the first columns of some tickets.
func cellsOf(rows []ticket, columns int) []row.Row {
	all := make([]row.Row, len(rows))
	for i, t := range rows {
		values := [...]row.Value{row.Int64(t.ID), row.String(t.Title), row.String(t.Body), row.Int64(t.Owner), row.Double(t.Estimate), row.Boolean(t.Closed)}
		all[i] = make(row.Row, columns)
		for j := range columns {
			all[i][j] = row.Cell{Name: names[j], Value: values[j]}
		}
	}
	return all
}

// Write takes a row of the protocol, whose columns are in the order of the table.
func (d *digest) Write(r *row.Record) error {
	d.add(ticket{ID: r.Row[0].Value.Int64(), Body: r.Row[2].Value.Bytes(), Owner: r.Row[3].Value.Int64()})
	return nil
}

func (d *digest) take(answer rpctest.Answer, err error) error {
	if err != nil {
		return err
	}
	rows, err := rpcwire.NewRowReader(names, answer.Attachments...)
	if err != nil {
		return err
	}
	return row.Copy(d, rows)
}

func overRPC(b *harness.B) door {
	c := open(b)
	furnish(b, c)
	srv, _ := serve(b, c)
	proxy, err := rpc.Listen(srv, "127.0.0.1:0")
	b.Check(err)
	b.Cleanup(func() { _ = proxy.Close() })
	client, err := rpctest.Dial(proxy.Addr(), rpctest.Go)
	b.Check(err)
	b.Cleanup(func() { _ = client.Close() })
	do := func(method string, request proto.Message, rows []byte) (rpctest.Answer, error) {
		call := client.New(method)
		if err := call.StartWith(request, rows); err != nil {
			return rpctest.Answer{}, err
		}
		return call.Wait()
	}
	return door{
		name: "RPC",
		// The protocol writes only in a transaction, which takes three round trips.
		put: func(rows []ticket, _ *digest) error {
			var started struct {
				ID guid.GUID `yson:"transaction_id"`
			}
			answer, err := client.New("StartTransaction").Do("{type=tablet;sticky=%true}")
			if err := errors.Join(err, answer.Decode(&started)); err != nil {
				return err
			}
			descriptor, data := rpctest.Rowset(cellsOf(rows, len(names))...)
			request := &pb.ModifyRequest{TransactionId: rpcwire.NewGuid(started.ID), Path: new(keyedPath), Rowset: descriptor, Types: make([]int32, len(rows))}
			if _, err := do("ModifyRows", request, data); err != nil {
				return err
			}
			_, err = client.New("CommitTransaction").Do(fmt.Sprintf(`{transaction_id="%v"}`, started.ID))
			return err
		},
		get: func(rows []ticket, d *digest) error {
			descriptor, data := rpctest.Rowset(cellsOf(rows, 1)...)
			return d.take(do("LookupRows", &pb.LookupRequest{Path: new(keyedPath), Rowset: descriptor}, data))
		},
		scan: func(rows []ticket, d *digest) error {
			return d.take(client.New("SelectRows").Do(fmt.Sprintf("{query=%q}", rangeQuery(rows))))
		},
		appendStatic: func(rows []ticket, _ *digest) error {
			return client.WriteTable("<append=%true>"+staticPath, row.StreamOf(nil, cellsOf(rows, len(names))...))
		},
		readStatic: func(rows []ticket, d *digest) error {
			from, to := bounds(rows)
			return client.ReadTable(fmt.Sprintf("%s[#%d:#%d]", staticPath, from, to), d)
		},
	}
}
