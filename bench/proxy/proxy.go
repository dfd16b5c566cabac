// Package proxy measures the RPC proxy beside the HTTP one, and beside a bare socket.
package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/internal/base/stream"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/server/rpc"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Workloads are a look-up, and a whole table each way. Client and server share the process.
var Workloads = []harness.Workload{
	{Name: "rpc/lookup", Run: lookup},
	{Name: "rpc/bulk", Run: bulk},
}

const (
	table    = "//tmp/t"
	overHTTP = "YSON over HTTP"
	bare     = "bare TCP round trip"
)

// doors is one instance with a client of each proxy.
type doors struct {
	instance miniyt.Client
	url      string
	http     *http.Client
	rpc      *rpctest.Client
}

func open(b *harness.B) *doors {
	c, err := miniyt.Open()
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	srv := server.New(c, server.Config{})
	web, err := srv.Listen("127.0.0.1:0")
	b.Check(err)
	b.Cleanup(func() { _ = web.Close() })
	proxy, err := rpc.Listen(srv, "127.0.0.1:0")
	b.Check(err)
	b.Cleanup(func() { _ = proxy.Close() })
	client, err := rpctest.Dial(proxy.Addr(), rpctest.Go)
	b.Check(err)
	b.Cleanup(func() { _ = client.Close() })
	return &doors{c, web.URL(), &http.Client{Transport: &http.Transport{DisableCompression: true}}, client}
}

// send runs a command on the table over HTTP, in binary YSON, and gives the rows of its answer to a sink.
func (d *doors) send(command string, body io.Reader, sink row.Sink) error {
	request, err := http.NewRequest(http.MethodPut, d.url+"/api/v4/"+command+"?path="+table, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-yt-yson-binary")
	request.Header.Set("Accept", "application/x-yt-yson-binary")
	response, err := d.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", command, response.Header.Get("X-YT-Error"))
	}
	return row.Copy(sink, format.NewResponseReader(response.Body))
}

type counter int

func (c *counter) Write(*row.Record) error {
	*c++
	return nil
}

// counting fails unless work gives so many rows.
func counting(want int, work func(row.Sink) error) func() error {
	return func() error {
		var got counter
		if err := work(&got); err != nil || int(got) == want {
			return err
		}
		return fmt.Errorf("got %d rows, want %d", got, want)
	}
}

type user struct {
	ID   int64  `yson:"id,key"`
	Name string `yson:"name"`
}

func lookup(b *harness.B) {
	d, ctx, n := open(b), context.Background(), b.Size(20_000)
	users, err := miniyt.EnsureTable[user](ctx, d.instance, table)
	b.Check(err)
	const stored = 1000
	for id := range int64(stored) {
		b.Check(users.Put(ctx, user{id, fmt.Sprint("user-", id)}))
	}
	repeat := func(one func(key row.Row, sink row.Sink) error) func() error {
		return counting(n, func(sink row.Sink) (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = one(row.Row{{Name: "id", Value: row.Int64(int64(i % stored))}}, sink)
			}
			return err
		})
	}
	overRPC := repeat(d.rpcLookup())
	byHTTP := repeat(func(key row.Row, sink row.Sink) error {
		body, err := yson.MarshalFormat(key, yson.FormatBinary)
		if err != nil {
			return err
		}
		return d.send("lookup_rows", bytes.NewReader(body), sink)
	})
	bareTrips := echo(b, n)
	// An ack is one more packet, which the official SDKs ask for and the Rust one does not.
	for _, name := range []string{"look-up over RPC", "look-up over RPC, with an ack"} {
		d.rpc.Acks = name != "look-up over RPC"
		c := b.Compare(name, "µs/op")
		c.Time(harness.Ours, n, overRPC)
		c.Time(bare, n, bareTrips)
		c.Time(overHTTP, n, byHTTP)
		c.Want(overHTTP, 1)
		c.Want(bare, 2)
	}
}

func (d *doors) rpcLookup() func(key row.Row, sink row.Sink) error {
	descriptor, _ := rpctest.Rowset(row.Row{{Name: "id"}})
	request := &pb.LookupRequest{Path: new(table), Rowset: descriptor}
	keys := rpcwire.NewLayout(nil).NewWriter()
	return func(key row.Row, sink row.Sink) error {
		keys.Reset()
		call := d.rpc.New("LookupRows")
		if err := errors.Join(keys.WriteRow(key, nil), call.StartWith(request, keys.Rowset())); err != nil {
			return err
		}
		answer, err := call.Wait()
		if err != nil {
			return err
		}
		// As Java does, it takes the names from the schema that the caller has.
		rows, err := rpcwire.NewRowReader([]string{"id", "name"}, answer.Attachments...)
		if err != nil {
			return err
		}
		return row.Copy(sink, rows)
	}
}

// echo returns n round trips of a message of about a look-up's size.
func echo(b *harness.B, n int) func() error {
	const size = 200
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.Check(err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	b.Check(err)
	b.Cleanup(func() { _ = client.Close() })
	peer, err := listener.Accept()
	b.Check(err)
	go func() {
		defer peer.Close()
		// The wrappers keep the kernel from moving the bytes by itself.
		_, _ = io.Copy(struct{ io.Writer }{peer}, struct{ io.Reader }{peer})
	}()
	return func() (err error) {
		message := make([]byte, size)
		for i := 0; i < n && err == nil; i++ {
			if _, err = client.Write(message); err == nil {
				_, err = io.ReadFull(client, message)
			}
		}
		return err
	}
}

func bulk(b *harness.B) {
	d, n := open(b), b.Size(1_000_000)
	_, err := d.instance.CreateNode(context.Background(), ypath.Path(table), yt.NodeTable, nil)
	b.Check(err)
	rows := make([]row.Row, n)
	for i := range rows {
		rows[i] = row.Row{
			{Name: "id", Value: row.Int64(int64(i))},
			{Name: "name", Value: row.String(fmt.Sprint("user-", i%1000))},
			{Name: "score", Value: row.Double(float64(i) / 8)},
			{Name: "active", Value: row.Boolean(i%3 == 0)},
		}
	}
	write := b.Compare("write a table over RPC", "ns/row")
	write.Time(harness.Ours, n, func() error { return d.rpc.WriteTable(table, row.StreamOf(nil, rows...)) })
	write.Time(overHTTP, n, func() error {
		body := stream.Produce(func(out io.Writer) error { return writeYSON(out, rows) })
		defer body.Close()
		return d.send("write_table", body, new(counter))
	})
	write.Want(overHTTP, 1)

	read := b.Compare("read a table over RPC", "ns/row")
	read.Time(harness.Ours, n, counting(n, func(sink row.Sink) error { return d.rpc.ReadTable(table, sink) }))
	read.Time(overHTTP, n, counting(n, func(sink row.Sink) error { return d.send("read_table", nil, sink) }))
	read.Want(overHTTP, 1)
}

func writeYSON(out io.Writer, rows []row.Row) error {
	f, err := format.Parse(yson.RawValue("<format=binary>yson"))
	if err != nil {
		return err
	}
	w, err := f.NewWriter(out)
	if err != nil {
		return err
	}
	return errors.Join(row.Copy(w, row.StreamOf(nil, rows...)), w.Close())
}
