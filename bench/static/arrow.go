package static

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/server"
)

// readAsArrow times read_table over HTTP in two formats. The client only receives the bytes.
func readAsArrow(b *harness.B) {
	const asYSON = "miniyt in binary YSON"
	n, c := b.Size(2_000_000), open(b)
	b.Check(miniyt.WriteRows(context.Background(), c, path, events(n)))
	proxy := httptest.NewServer(server.New(c, server.Config{}))
	b.Cleanup(proxy.Close)
	read := func(format string, into io.Writer) error {
		url := fmt.Sprintf("%s/api/v4/read_table?path=%s&output_format=%s", proxy.URL, path, format)
		request, err := http.NewRequest(http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		request.Header.Set("Accept-Encoding", "identity")
		response, err := proxy.Client().Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("read_table in %s: %s", format, response.Status)
		}
		_, err = io.Copy(into, response.Body)
		return err
	}

	var stream bytes.Buffer
	b.Check(read("arrow", &stream))
	checkArrow(b, &stream, n)
	comparison := b.Compare("read a table as Arrow over HTTP", "ns/row")
	comparison.Want(asYSON, 1.0/3)
	comparison.Time(harness.Ours, n, func() error { return read("arrow", io.Discard) })
	comparison.Time(asYSON, n, func() error { return read("yson", io.Discard) })
}

func checkArrow(b *harness.B, stream io.Reader, n int) {
	batches, err := ipc.NewReader(stream)
	b.Check(err)
	var got, want digest
	for batches.Next() {
		columns := batches.RecordBatch().Columns()
		for i := range columns[0].Len() {
			got.add(event{
				ID: columns[0].(*array.Int64).Value(i), User: columns[1].(*array.Int64).Value(i),
				Page: columns[2].(*array.String).Value(i), Amount: columns[3].(*array.Float64).Value(i),
			})
		}
	}
	b.Check(batches.Err())
	for e := range events(n) {
		want.add(e)
	}
	if got != want {
		b.Fatalf("the Arrow stream has other rows: %d, not %d", got, want)
	}
}
