package rpc

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
)

// The modes of encryption. A server with a certificate requires it, lest a token cross in the clear.
const (
	encryptionDisabled = 0
	encryptionRequired = 2
)

// greet answers a handshake. The server never offers or demands one, since Java sends none.
func (c *conn) greet(theirs *pb.Handshake) error {
	if err := c.skip(); err != nil {
		return err
	}
	mode := int32(encryptionDisabled)
	if c.listener.house.TLS != nil {
		mode = encryptionRequired
	}
	ours := &pb.Handshake{ConnectionId: rpcwire.NewGuid(guid.New()), EncryptionMode: &mode}
	err := c.write(rpcwire.Packet{ID: rpcwire.HandshakeID}, rpcwire.Header(rpcwire.TagHandshake, ours))
	if err != nil || !c.lacksTLS() {
		return err
	}
	if theirs.GetEncryptionMode() == encryptionDisabled {
		return errNeedsTLS
	}
	c.greeted = true
	return nil
}

var errNeedsTLS = errs.Generic("This proxy requires TLS, and the client has not turned it on")

func (c *conn) lacksTLS() bool { return c.listener.house.TLS != nil && !c.encrypted }

// startTLS answers the client's packet of that type. The C++ client loses one that comes before it has sent its own.
func (c *conn) startTLS() error {
	if !c.greeted || c.encrypted {
		return rpcwire.Malformed("TLS cannot start here")
	}
	if err := c.skip(); err != nil {
		return err
	}
	if err := c.write(rpcwire.Packet{Type: rpcwire.StartTLS, ID: rpcwire.StartTLSID}); err != nil {
		return err
	}
	secure := tls.Server(bufferedSocket{c.socket.Conn, c.in}, c.listener.house.TLS)
	ctx, cancel := context.WithTimeout(c.ctx, c.socket.readTimeout)
	defer cancel()
	if err := secure.HandshakeContext(ctx); err != nil {
		return errs.Generic("TLS handshake failed: %w", err)
	}
	c.use(secure)
	c.encrypted = true
	return nil
}

// bufferedSocket reads first what was read ahead of the start of TLS.
type bufferedSocket struct {
	net.Conn
	ahead *bufio.Reader
}

func (s bufferedSocket) Read(p []byte) (int, error) {
	if s.ahead.Buffered() > 0 {
		return s.ahead.Read(p)
	}
	return s.Conn.Read(p)
}
