package rpc_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/server/rpc"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func httpGet(srv http.Handler, url string) string {
	w := httptest.NewRecorder()
	srv.ServeHTTP(w, httptest.NewRequest(http.MethodGet, url, nil))
	return strings.TrimSpace(w.Body.String())
}

// awaitMetric returns once the server shows a sample. A call gives back its place just after its response.
func awaitMetric(srv *server.Server, sample string) {
	for !strings.Contains(httpGet(srv, "http://localhost/metrics")+"\n", sample+"\n") {
		time.Sleep(time.Millisecond)
	}
}

func TestDiscoveryStartsTheProxyOfATestAndUsesTheCallersName(t *testing.T) {
	cluster := yttest.New(t)
	request, err := http.NewRequest(http.MethodGet, "http://"+cluster.Addr()+"/api/v4/discover_proxies?type=rpc", nil)
	suite.Check(t, err)
	request.Host, request.Close = "localhost:1", true
	response, err := new(http.Transport).RoundTrip(request)
	suite.Check(t, err)
	defer response.Body.Close()
	var found struct{ Proxies []string }
	suite.Check(t, json.NewDecoder(response.Body).Decode(&found))
	_, port, _ := net.SplitHostPort(cluster.RPCAddr())
	equal(t, fmt.Sprint(found.Proxies), "[localhost:"+port+"]")
}

func TestAClosedProxyIsNotDiscovered(t *testing.T) {
	srv, proxy := listen(t, server.Config{})
	const url = "http://localhost/api/v4/discover_proxies"
	equal(t, httpGet(srv, url), fmt.Sprintf(`{"proxies":[%q]}`, proxy.Addr()))
	suite.Check(t, proxy.Close())
	equal(t, httpGet(srv, url), `{"proxies":[]}`)
}

func TestWhatListenRefuses(t *testing.T) {
	srv, _ := listen(t, server.Config{})
	_, err := rpc.Listen(srv, "0.0.0.0:0")
	wantText(t, err, "loopback only")

	dialled, err := miniyt.Dial(yttest.New(t).Addr(), miniyt.Token(""))
	suite.Check(t, err)
	defer dialled.Close()
	_, err = rpc.Listen(server.New(dialled, server.Config{}), "127.0.0.1:0")
	wantText(t, err, "dialled")
}

func TestTheCodesOfTheEnvelope(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	for _, test := range []struct {
		change func(*rpctest.Call)
		code   yterrors.ErrorCode
		text   string
	}{
		{func(c *rpctest.Call) { c.Header.Method = new("PullRows") }, 1, `method "PullRows"`},
		{func(c *rpctest.Call) { c.Header.Method = new("Dance") }, 103, "Dance"},
		{func(c *rpctest.Call) { c.Header.Service = new("Other") }, 102, "Other"},
		{func(c *rpctest.Call) { c.Header.MajorVersion = new(int32(2)) }, 101, "version 2"},
		{func(c *rpctest.Call) { c.Header.RequiredFeatures = []int32{0, 2} }, 114, "feature 2"},
		{func(c *rpctest.Call) { c.Header.ResponseFormat = new(int32(1)) }, 1, "protobuf"},
		{func(c *rpctest.Call) { c.Header.RequestCodec = new(int32(50)) }, 1, "lzma"},
		{func(c *rpctest.Call) { c.Header.RequestCodec = new(int32(4)) }, 101, "codec 4"},
	} {
		call := p.New("GetNode")
		test.change(call)
		_, err := call.Do(`{path="//tmp/absent"}`)
		equal(t, yterrors.Convert(err).Code, test.code)
		wantText(t, err, test.text)
	}
	resolve := yterrors.FindErrorCode(p.fails("GetNode", `{path="//tmp/absent"}`), yterrors.CodeResolveError)
	equal(t, resolve.Attributes["path"], any("//tmp/absent"))
}

func TestFaultsAndTheTimeoutOfTheHeader(t *testing.T) {
	cluster, p := connect(t, rpctest.Go)
	cluster.Inject(yttest.Fault{Command: "get", Path: "//tmp", Code: yterrors.CodeUnavailable})
	suite.WantCode(t, p.fails("GetNode", `{path="//tmp"}`), yterrors.CodeUnavailable)

	rule := cluster.Inject(yttest.Fault{Command: "get", Delay: time.Hour})
	for rule.Fired() == 0 { // the timeout may come before the rule
		call := p.New("GetNode")
		call.Header.Timeout = new(int64(1000))
		_, err := call.Do(`{path="//tmp"}`)
		suite.WantCode(t, err, yterrors.CodeTimeout)
	}

	cluster.Inject(yttest.Fault{Command: "set", LoseAnswer: true})
	suite.Check(t, p.New("SetNode").Start(`{path="//tmp/n";input=1}`))
	p.wantClosed()
	equal(t, dial(t, cluster.RPCAddr(), rpctest.Go).get("//tmp/n"), "1")
}

func TestLimitsAndMetricsAreSharedWithHTTP(t *testing.T) {
	srv, proxy := listen(t, server.Config{MaxRequests: 3, MaxUploadSize: 10})
	p := dial(t, proxy.Addr(), rpctest.Go)
	p.do("CreateNode", `{path="//tmp/f";type=file}`)
	awaitMetric(srv, `miniyt_commands_total{command="create",code="0"} 1`)
	awaitMetric(srv, "miniyt_requests_in_flight 1") // the request for the metrics
	var calls []*rpctest.Call
	for range 3 {
		call, _ := p.open("WriteFile", `{path="<append=%true>//tmp/f"}`)
		calls = append(calls, call)
	}
	suite.WantCode(t, p.fails("GetNode", file), yterrors.CodeRPCRequestQueueSizeLimitExceeded)
	equal(t, strings.Contains(httpGet(srv, "http://localhost/ping"), "Too many"), true)

	suite.Check(t, calls[0].Write(make([]byte, 11)))
	_, err := calls[0].Wait()
	wantText(t, err, "limit of 10 bytes")
	suite.Check(t, calls[1].WriteAt(5, []byte("never read")))
	suite.Check(t, p.Close())
	awaitMetric(srv, "miniyt_requests_in_flight 1")
	awaitMetric(srv, "miniyt_request_body_bytes 0")
}

func TestDiscoveryTakesNoPlaceFromOtherCalls(t *testing.T) {
	_, proxy := listen(t, server.Config{MaxRequests: 1, Tokens: map[string]string{"secret": "root"}})
	stranger := dial(t, proxy.Addr(), rpctest.Java)
	header := rpcwire.Header(rpcwire.TagRequest, stranger.New("Discover").Header)
	stalled := append(rpcwire.Packet{}.Head([][]byte{header, []byte("never sent")}), header...)
	_, err := stranger.Socket.Write(stalled)
	suite.Check(t, err)

	p := dial(t, proxy.Addr(), rpctest.Java)
	for range 4 {
		suite.Check(t, p.New("Discover").Start("{reply_delay=5000}"))
	}
	wantText(t, p.fails("Discover", "{}"), "on one connection")
	p.Token = "secret"
	equal(t, p.get("//tmp/@type"), "map_node")
}

func TestABadPacketEndsOnlyItsConnection(t *testing.T) {
	srv, proxy := listen(t, server.Config{MaxBodySize: 1 << 20})
	other := dial(t, proxy.Addr(), rpctest.Go)
	header := rpcwire.Header(rpcwire.TagRequest, other.New("SetNode").Header)
	packet := func(parts ...[]byte) []byte {
		return append(rpcwire.Packet{}.Head(parts), bytes.Join(parts, nil)...)
	}
	corrupt := packet(header, []byte("body"))
	corrupt[len(corrupt)-1]++
	for name, data := range map[string][]byte{
		"another protocol": []byte("GET / HTTP/1.1\r\n"),
		"a wrong checksum": corrupt,
		"no parts":         packet(),
		"an unknown tag":   packet([]byte("what")),
		"a broken header":  packet([]byte("rpci\xff")),
		"a large header":   rpcwire.Packet{}.Head([][]byte{make([]byte, rpcwire.MaxHeaderSize+1)}),
		"many parts":       rpcwire.Packet{}.Head(make([][]byte, rpcwire.MaxParts+1))[:36],
		"a large body":     append(rpcwire.Packet{}.Head([][]byte{header, make([]byte, 1<<20+1)}), header...),
		"an ack":           rpcwire.Packet{Type: rpcwire.Ack}.Head(nil),
		"TLS":              rpcwire.Packet{Type: rpcwire.StartTLS}.Head(nil),
	} {
		t.Run(name, func(t *testing.T) {
			p := dial(t, proxy.Addr(), rpctest.Java)
			_, err := p.Socket.Write(data)
			suite.Check(t, err)
			p.wantClosed()
			equal(t, other.get("//tmp/@type"), "map_node")
		})
	}
	call := other.New("SetNode")
	call.Header.RequestCodec = new(int32(26))
	suite.Check(t, other.Send(rpcwire.TagRequest, call.Header, words(1<<40, 0)))
	_, err := call.Wait()
	wantText(t, err, "over the limit")
	awaitMetric(srv, "miniyt_request_body_bytes 0")
}

func TestASilentStrangerAndAStalledPacketAreDropped(t *testing.T) {
	_, proxy := listen(t, server.Config{StallTimeout: 10 * time.Millisecond})
	dial(t, proxy.Addr(), rpctest.Java).wantClosed()
	p := dial(t, proxy.Addr(), rpctest.Java)
	_, _ = p.Socket.Write(rpcwire.Packet{}.Head([][]byte{[]byte("never sent")})) // it may be closed already
	p.wantClosed()
}

func TestACertificateMakesTLSRequired(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	_, proxy := listen(t, server.Config{TLS: web.TLS})
	p := dial(t, proxy.Addr(), rpctest.Java)
	wantText(t, p.fails("GetNode", `{path="//tmp"}`), "requires TLS")

	mode, err := p.Greet(1)
	suite.Check(t, err)
	equal(t, mode, 2)
	start := rpcwire.Packet{Type: rpcwire.StartTLS, ID: rpcwire.StartTLSID}
	suite.Check(t, p.Write(start))
	theirs, err := p.Read()
	suite.Check(t, err)
	equal(t, theirs.Packet, start)
	roots := web.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	p.Use(tls.Client(p.Socket, &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}))
	equal(t, p.get("//tmp/@type"), "map_node")
}

func TestShutdownWaitsForCallsUntilItsContextEnds(t *testing.T) {
	_, proxy := listen(t, server.Config{})
	p := dial(t, proxy.Addr(), rpctest.Go)
	p.do("CreateNode", `{path="//tmp/f";type=file}`)
	finished, _ := p.open("WriteFile", `{path="<append=%true>//tmp/f"}`)
	p.open("WriteFile", `{path="<append=%true>//tmp/f"}`)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := make(chan error)
	go func() { stopped <- proxy.Shutdown(ctx) }()
	for err := error(nil); !yterrors.ContainsErrorCode(err, yterrors.CodeUnavailable); {
		err = p.fails("GetCurrentUser", "{}")
	}
	p.finish(finished)
	cancel()
	wantText(t, <-stopped, "canceled")
	p.wantClosed()
}

func TestHostileModeShufflesAList(t *testing.T) {
	_, p := connect(t, rpctest.Go, yttest.HostileSeed(1), yttest.Value("//tmp/m", answer{"a": 1, "b": 1, "c": 1, "d": 1}))
	orders := map[string]bool{}
	for range 10 {
		if a, err := p.New("ListNode").Do(`{path="//tmp/m"}`); err == nil {
			orders[string(a.Body)] = true
		}
	}
	equal(t, len(orders) > 1, true)
}

func TestLivenessChecksWhatItIsAskedTo(t *testing.T) {
	_, p := connect(t, rpctest.Go)
	p.do("CheckClusterLiveness", "{check_cypress_root=%true}")
	wantText(t, p.fails("CheckClusterLiveness", "{check_cypress_root=%true;check_tablet_cell_bundle=absent}"), "absent")
}
