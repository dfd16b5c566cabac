package suite

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
)

func TestForkKeepsTablesPastItsDurableParent(t *testing.T) {
	t.Parallel()
	parent := Open(t, miniyt.Dir(t.TempDir()))
	Check(t, miniyt.WriteRows(t.Context(), parent, salesPath, saleRows(0, 20_000)))
	fork, err := parent.Fork()
	Check(t, err)
	defer func() { Check(t, fork.Close()) }()
	Check(t, miniyt.WriteRows(t.Context(), fork, salesPath.Rich().SetAppend(), saleRows(20_000, 20_001)))
	wantSales(t, parent, salesPath+"[19998:]", 19_998, 20_000)
	Check(t, parent.RemoveNode(t.Context(), salesPath, nil))
	Check(t, parent.Close())
	wantSales(t, fork, salesPath, 0, 20_001)
}

func TestDamagedChunkFailsTheRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c, err := miniyt.Open(miniyt.Dir(dir))
	Check(t, err)
	defer func() { Check(t, c.Close()) }()
	Check(t, miniyt.WriteRows(t.Context(), c, salesPath, saleRows(0, 20_000)))
	files, err := filepath.Glob(filepath.Join(dir, "blobs", "*"))
	if Check(t, err); len(files) != 1 {
		t.Fatalf("chunk files: %v", files)
	}
	data, err := os.ReadFile(files[0])
	Check(t, err)
	data[1000] ^= 1
	Check(t, os.WriteFile(files[0], data, 0o600))
	for sale, err := range miniyt.ReadRows[saleRow](t.Context(), c, salesPath) {
		if err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Fatalf("read %v, %v", sale, err)
		}
		return
	}
	t.Error("the table reads as empty")
}

func TestTableBodyCutShortChangesNothing(t *testing.T) {
	t.Parallel()
	c := Open(t)
	Check(t, miniyt.WriteRows(t.Context(), c, salesPath, saleRows(0, 2)))
	host := strings.TrimPrefix(Serve(t, c), "http://")
	for _, rows := range []int{1, 10_000} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", host)
		Check(t, err)
		body := strings.Repeat("{id=5;city=x};", rows)
		_, err = fmt.Fprintf(conn, "PUT /api/v4/write_table?path=%s HTTP/1.1\r\nHost: %s\r\nX-YT-Input-Format: \"yson\"\r\nContent-Length: %d\r\n\r\n%s",
			salesPath, host, len(body)+1, body)
		Check(t, err)
		Check(t, conn.(*net.TCPConn).CloseWrite())
		if answer, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
			if Check(t, answer.Body.Close()); answer.StatusCode == http.StatusOK {
				t.Errorf("%d rows of a longer body were taken", rows)
			}
		}
		Check(t, conn.Close())
		wantSales(t, c, salesPath, 0, 2)
	}
}
