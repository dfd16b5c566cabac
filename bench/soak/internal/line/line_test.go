package line

import (
	"io"
	"net"
	"testing"
)

func TestCloseWaitsForTheServerToFinishACutRequest(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	received := make(chan string, 1)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			request, _ := io.ReadAll(conn)
			received <- string(request)
		}
	}()
	server := &Server{Dial: func() (*net.TCPConn, error) { return net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)) }}
	l, err := server.Open()
	must(t, err)
	l.CutAfter(Up, 3)
	client, err := net.Dial("tcp", l.Addr())
	must(t, err)
	defer client.Close()
	_, err = io.WriteString(client, "request")
	must(t, err)
	if n, err := client.Read(make([]byte, 1)); err == nil {
		t.Fatalf("read %d bytes from a cut connection", n)
	}

	l.Close()
	if len(received) == 0 {
		t.Fatal("Close returned before the server had finished")
	}
	if got, cut := <-received, l.Disarm(); got != "req" || !cut || server.Connections() != 0 {
		t.Errorf("the server got %q, the cut is %t, and %d connections are open", got, cut, server.Connections())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
