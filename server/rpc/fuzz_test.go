package rpc_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/internal/test/rpctest"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// FuzzCall sends any body and attachment to any method. Each call must get a response, and none may panic.
func FuzzCall(f *testing.F) {
	methods := pb.API().Services().ByName("ApiService").Methods()
	_, rows := rpctest.Rowset(parseRows(f, "{k=1;a=2}")...)
	const body = `{path="//tmp/t";queue_path="//tmp/t";query="* from [//tmp/t]";transaction_id="1-2-3-4";types=[0]}`
	for i := range methods.Len() {
		if message, err := rpcwire.FromYSON(methods.Get(i).Input(), []byte(body)); err == nil {
			f.Add(uint8(i), rpcwire.Marshal(message), rows)
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, body, attachment []byte) {
		_, proxy := listen(t, server.Config{MaxBodySize: 1 << 20})
		p := dial(t, proxy.Addr(), rpctest.Go)
		p.mount(plainSchema)
		method := methods.Get(int(index) % methods.Len())
		if method.Input().Name() == "ModifyRequest" { // a later field replaces an earlier one
			id, err := guid.ParseString(p.begin())
			suite.Check(t, err)
			body = append(slices.Clip(body), rpcwire.Marshal(&pb.ModifyRequest{TransactionId: rpcwire.NewGuid(id)})...)
		}
		call := p.New(string(method.Name()))
		call.Header.Timeout = new(int64(100_000))
		suite.Check(t, p.Send(rpcwire.TagRequest, call.Header, body, attachment))
		suite.Check(t, call.Write(attachment, nil))
		_, err := call.Wait()
		if _, coded := errors.AsType[*yterrors.Error](err); err != nil && (!coded || strings.Contains(err.Error(), "Internal error")) {
			t.Fatalf("%s: %+v", method.Name(), err)
		}
	})
}
