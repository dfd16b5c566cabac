package rpc

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	bufferSize = 16 << 10
	// packetTimeout is the longest silence inside a packet.
	packetTimeout = 30 * time.Second
	// ackDelay is how long an ack may wait to share a write with the response. Clients allow seconds.
	ackDelay = 5 * time.Millisecond
)

// conn is one connection. One goroutine at a time reads it, and its calls write to it.
type conn struct {
	listener *Listener
	ctx      context.Context
	close    context.CancelFunc
	peer     string
	local    string
	public   publicPlaces

	// Only the reading goroutine uses these.
	socket    *pacedSocket
	in        *bufio.Reader
	packets   *rpcwire.PacketReader
	packet    rpcwire.Packet // the one being read
	greeted   bool           // it has been offered TLS
	encrypted bool
	trusted   bool // a caller has proved who it is
	early     []earlyPayload
	lastTurn  chan struct{} // see [call.inTurn]
	arrived   *call         // admitted, and not yet started

	relay relay

	writing sync.Mutex // guards the fields below
	out     *bufio.Writer
	flusher *time.Timer // set while an ack may be waiting in out

	mu    sync.Mutex // guards calls
	calls map[guid.GUID]*call
}

func serveConn(l *Listener, socket net.Conn) {
	c := &conn{listener: l, peer: socket.RemoteAddr().String(), local: socket.LocalAddr().String(), calls: map[guid.GUID]*call{}}
	c.ctx, c.close = context.WithCancel(l.ctx)
	defer c.close()
	defer socket.Close()
	defer context.AfterFunc(c.ctx, func() { _ = socket.Close() })()
	c.use(socket)
	c.read()
	c.relay.readers.Wait()
}

// read handles packets until the connection ends, or another goroutine takes over.
func (c *conn) read() {
	for {
		err := c.receive()
		if _, broken := errors.AsType[*yterrors.Error](err); broken {
			c.listener.house.Gate.TurnedAway(c.ctx, c.peer, err)
		}
		if err != nil {
			c.close()
			return
		}
		if !c.startArrived() {
			return
		}
	}
}

// use makes all later packets go over a socket.
func (c *conn) use(socket net.Conn) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.socket = &pacedSocket{Conn: socket, writeTimeout: c.listener.house.StallTimeout}
	c.in = bufio.NewReaderSize(c.socket, bufferSize)
	c.packets = rpcwire.NewPacketReader(c.in)
	c.out = bufio.NewWriterSize(c.socket, bufferSize)
}

// receive handles one packet. An error ends the connection.
func (c *conn) receive() (err error) {
	if err := c.awaitPacket(); err != nil {
		return err
	}
	if c.packet, err = c.packets.Next(); err != nil {
		return err
	}
	switch c.packet.Type {
	case rpcwire.StartTLS:
		return c.startTLS()
	case rpcwire.Ack:
		return rpcwire.Malformed("An ack has come that nothing asked for")
	}
	part, err := c.packets.Part(rpcwire.MaxHeaderSize, nil)
	if err != nil {
		return err
	}
	header, err := rpcwire.ParseHeader(part)
	if err != nil {
		return err
	}
	switch header := header.(type) {
	case *pb.Handshake:
		return c.greet(header)
	case *pb.RequestHeader:
		return c.receiveRequest(header)
	case *pb.PayloadHeader:
		return c.receivePayload(header)
	case *pb.FeedbackHeader:
		if call := c.find(header.RequestId); call != nil && call.stream != nil {
			call.stream.acknowledge(header.GetReadPosition())
		}
	case *pb.CancelHeader:
		if call := c.find(header.RequestId); call != nil {
			call.cancel(nil)
		}
	default:
		return rpcwire.Malformed("A response has come to a server")
	}
	return c.skip()
}

// awaitPacket lets a client be idle for ever, but not a stranger.
func (c *conn) awaitPacket() error {
	stall := c.listener.house.StallTimeout
	c.socket.readTimeout = stall
	if c.trusted {
		c.socket.readTimeout = 0
	}
	_, err := c.in.Peek(1)
	c.socket.readTimeout = min(stall, packetTimeout)
	return err
}

// rest reads and acknowledges the parts that are left. If the gate has no room for them now, it skips them and
// gives that refusal. Any other error ends the connection.
func (c *conn) rest(memory rpcwire.Memory) (parts [][]byte, refusal, err error) {
	if size := c.packets.Unread(); size > c.listener.house.MaxBodySize {
		err = memory.Hold(size)
		return nil, err, err
	}
	parts, err = c.packets.Rest(memory)
	if _, refused := errors.AsType[*gate.Refusal](err); refused {
		return nil, err, c.skip()
	}
	if err != nil {
		return nil, nil, err
	}
	return parts, nil, c.acknowledge()
}

// skip drops and acknowledges the parts that are left.
func (c *conn) skip() error {
	if limit := c.listener.house.MaxBodySize; c.packets.Unread() > limit {
		return rpcwire.Malformed("A packet is over the limit of %d bytes", limit)
	}
	if err := c.packets.Skip(); err != nil {
		return err
	}
	return c.acknowledge()
}

// acknowledge runs on the reading goroutine, so acks do not wait for the work and are in order, as Java demands.
func (c *conn) acknowledge() error {
	if !c.packet.WantsAck {
		return nil
	}
	head := rpcwire.Packet{Type: rpcwire.Ack, ID: c.packet.ID}.Head(nil)
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.flusher == nil {
		c.flusher = time.AfterFunc(ackDelay, c.flushAcks)
	}
	_, err := c.out.Write(head)
	return err
}

func (c *conn) flushAcks() {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.flusher = nil
	if c.out.Flush() != nil {
		c.close()
	}
}

// send writes a message. It keeps none of the parts.
func (c *conn) send(parts ...[]byte) error {
	return c.write(rpcwire.Packet{ID: guid.New()}, parts...)
}

func (c *conn) write(packet rpcwire.Packet, parts ...[]byte) error {
	head := packet.Head(parts)
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.out.Write(head) // Flush reports the error
	for _, part := range parts {
		_, _ = c.out.Write(part)
	}
	err := c.out.Flush()
	if err != nil {
		c.close()
	}
	return err
}

func (c *conn) find(id *pb.Guid) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls[rpcwire.GUID(id)]
}

func (c *conn) register(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls[call.id] = call
}

// unregister leaves alone a retry that has come under the same id.
func (c *conn) unregister(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls[call.id] == call {
		delete(c.calls, call.id)
	}
}

// pacedSocket gives up on a peer that sends or takes nothing for too long.
type pacedSocket struct {
	net.Conn
	readTimeout  time.Duration // none if zero
	writeTimeout time.Duration
}

func (s *pacedSocket) Read(p []byte) (int, error) {
	var deadline time.Time
	if s.readTimeout > 0 {
		deadline = time.Now().Add(s.readTimeout)
	}
	_ = s.SetReadDeadline(deadline) // if it is closed, Read says so
	return s.Conn.Read(p)
}

func (s *pacedSocket) Write(p []byte) (written int, err error) {
	const piece = 1 << 20
	for written < len(p) && err == nil {
		var n int
		_ = s.SetWriteDeadline(time.Now().Add(s.writeTimeout)) // if it is closed, Write says so
		n, err = s.Conn.Write(p[written:min(written+piece, len(p))])
		written += n
	}
	return written, err
}
