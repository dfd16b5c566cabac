// Package rpctest is a small client of the RPC protocol for tests and benchmarks. It works at the level of packets,
// and is as strict as the SDK that it plays.
package rpctest

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
)

// Dialect is what sets an SDK apart.
type Dialect struct {
	Handshake bool
	Checksums bool
	Acks      bool
	Envelope  bool // its requests name no codec
	MaxParts  int  // of a packet that it reads; no limit if zero
}

// The dialects of the SDKs that no test can run.
var (
	Java = Dialect{Acks: true, Envelope: true}
	Go   = Dialect{Handshake: true, Checksums: true, Acks: true, MaxParts: 64}
)

// Client is one connection. One goroutine uses it at a time.
type Client struct {
	Dialect
	Token, User string
	Socket      net.Conn

	packets *rpcwire.PacketReader
	out     *bufio.Writer
	unacked []guid.GUID
	held    []Message // that came while another was awaited
}

// Dial connects to a proxy. Nothing on the connection may take over ten minutes.
func Dial(address string, dialect Dialect) (*Client, error) {
	socket, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	c := &Client{Dialect: dialect}
	c.Use(socket)
	err = socket.SetDeadline(time.Now().Add(10 * time.Minute))
	if err == nil && dialect.Handshake {
		_, err = c.Greet(0)
	}
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return c, nil
}

// Use makes all later packets go over a socket.
func (c *Client) Use(socket net.Conn) {
	c.Socket = socket
	c.packets = rpcwire.NewPacketReader(bufio.NewReader(socket))
	c.out = bufio.NewWriter(socket)
}

// Close closes the connection.
func (c *Client) Close() error { return c.Socket.Close() }

// Greet sends a handshake, whose answer must be the next packet. It returns the server's mode of encryption.
func (c *Client) Greet(encryption int32) (int32, error) {
	ours := &pb.Handshake{ConnectionId: rpcwire.NewGuid(guid.New()), EncryptionMode: &encryption}
	if err := c.Write(rpcwire.Packet{ID: rpcwire.HandshakeID}, rpcwire.Header(rpcwire.TagHandshake, ours)); err != nil {
		return 0, err
	}
	m, err := c.Read()
	theirs, greeted := m.Header.(*pb.Handshake)
	if err == nil && (!greeted || m.ID != rpcwire.HandshakeID) {
		err = fmt.Errorf("the answer to a handshake is %+v", m)
	}
	return theirs.GetEncryptionMode(), err
}

// Write sends a packet.
func (c *Client) Write(packet rpcwire.Packet, parts ...[]byte) error {
	head := packet.Head(parts)
	if !c.Checksums {
		clear(head[28:36])
		clear(head[36+4*len(parts):])
	}
	if packet.WantsAck {
		c.unacked = append(c.unacked, packet.ID)
	}
	_, _ = c.out.Write(head) // Flush reports the error
	for _, part := range parts {
		_, _ = c.out.Write(part)
	}
	return c.out.Flush()
}

// Send sends a message.
func (c *Client) Send(tag string, header proto.Message, parts ...[]byte) error {
	parts = append([][]byte{rpcwire.Header(tag, header)}, parts...)
	return c.Write(rpcwire.Packet{ID: guid.New(), WantsAck: c.Acks}, parts...)
}

// Message is a packet that has been read.
type Message struct {
	rpcwire.Packet
	Header proto.Message // nil if it has no parts
	Parts  [][]byte      // after the header
}

// Read returns the next packet, and fails on one that an SDK would not take.
func (c *Client) Read() (m Message, err error) {
	if m.Packet, err = c.packets.Next(); err != nil {
		return m, err
	}
	parts, err := c.packets.Rest(nil)
	switch {
	case err != nil:
		return m, err
	case m.WantsAck:
		return m, errors.New("the server asks for an ack")
	case c.MaxParts > 0 && len(parts) > c.MaxParts:
		return m, fmt.Errorf("a packet has %d parts", len(parts))
	case m.Type == rpcwire.Ack && (len(c.unacked) == 0 || c.unacked[0] != m.ID):
		return m, errors.New("an ack is out of order")
	case m.Type == rpcwire.Ack:
		c.unacked = c.unacked[1:]
	}
	if len(parts) == 0 {
		return m, nil
	}
	m.Parts = parts[1:]
	if m.Header, err = rpcwire.ParseHeader(parts[0]); err != nil {
		return m, err
	}
	return m, proto.CheckInitialized(m.Header)
}

// Unacked returns how many packets still lack their ack.
func (c *Client) Unacked() int { return len(c.unacked) }

// receive returns the next message of a call.
func (c *Client) receive(call guid.GUID) (Message, error) {
	belongs := func(m Message) bool {
		header, ok := m.Header.(interface{ GetRequestId() *pb.Guid })
		return ok && rpcwire.GUID(header.GetRequestId()) == call
	}
	if i := slices.IndexFunc(c.held, belongs); i >= 0 {
		m := c.held[i]
		c.held = slices.Delete(c.held, i, i+1)
		return m, nil
	}
	for {
		m, err := c.Read()
		if err != nil || belongs(m) {
			return m, err
		}
		if m.Header != nil {
			c.held = append(c.held, m)
		}
	}
}
