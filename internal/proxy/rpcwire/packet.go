package rpcwire

import (
	"bufio"
	"io"
	"math"
	"slices"

	"github.com/miniyt/miniyt/yt/guid"
)

// A packet is laid out thus. One that is no message and has no parts ends after the first line.
//
//	signature:4 type:2 flags:2 id:16 n:4 checksum:8
//	n × size:4   n × checksum:8   checksum:8
//	n parts
const (
	signature = 0x78616d4f
	fixedSize = 36
	ackFlag   = 1
	nullSize  = math.MaxUint32

	// MaxParts bounds the parts of a packet that is read.
	MaxParts = 1 << 15
)

// PacketType says what a packet is for.
type PacketType uint16

// The types of packet.
const (
	Message PacketType = iota
	Ack
	StartTLS
)

// The ids of the two packets that open a connection.
var (
	HandshakeID = guid.FromHalves(0, 1)
	StartTLSID  = guid.FromHalves(0, 2)
)

// Packet is the fixed header of a packet.
type Packet struct {
	Type     PacketType
	WantsAck bool
	ID       guid.GUID
}

// Head returns the bytes of the packet that come before its parts.
func (p Packet) Head(parts [][]byte) []byte {
	var flags uint16
	if p.WantsAck {
		flags = ackFlag
	}
	high, low := p.ID.Halves()
	head := make([]byte, 0, fixedSize+tableSize(len(parts)))
	head = le.AppendUint32(head, signature)
	head = le.AppendUint16(head, uint16(p.Type))
	head = le.AppendUint16(head, flags)
	head = le.AppendUint64(head, low)
	head = le.AppendUint64(head, high)
	head = le.AppendUint32(head, uint32(len(parts)))
	head = le.AppendUint64(head, checksum(head))
	if !p.hasTable(len(parts)) {
		return head
	}
	for _, part := range parts {
		size := uint32(len(part))
		if part == nil {
			size = nullSize
		}
		head = le.AppendUint32(head, size)
	}
	for _, part := range parts {
		head = le.AppendUint64(head, checksum(part))
	}
	return le.AppendUint64(head, checksum(head[fixedSize:]))
}

func (p Packet) hasTable(parts int) bool { return p.Type == Message || parts > 0 }

func tableSize(parts int) int { return 12*parts + 8 }

// PacketReader reads packets part by part, so that its user can refuse one after its first part.
type PacketReader struct {
	in          *bufio.Reader
	sizes, sums []byte // of the parts that are left
	unread      int64
}

// NewPacketReader returns a reader of the packets of in.
func NewPacketReader(in *bufio.Reader) *PacketReader { return &PacketReader{in: in} }

// Next reads up to the first part of a packet. The one before must have been read or skipped.
func (r *PacketReader) Next() (Packet, error) {
	start, err := r.in.Peek(4)
	if err != nil {
		return Packet{}, err
	}
	if le.Uint32(start) != signature {
		return Packet{}, Malformed("The data is not a packet of the RPC protocol")
	}
	fixed, err := r.in.Peek(fixedSize)
	if err != nil {
		return Packet{}, err
	}
	p := Packet{
		Type:     PacketType(le.Uint16(fixed[4:])),
		WantsAck: le.Uint16(fixed[6:])&ackFlag != 0,
		ID:       guid.FromHalves(le.Uint64(fixed[16:]), le.Uint64(fixed[8:])),
	}
	parts := le.Uint32(fixed[24:])
	if err := verify(le.Uint64(fixed[28:]), fixed[:28], "header"); err != nil {
		return p, err
	}
	if p.Type > StartTLS {
		return p, Malformed("Unknown type of packet %d", p.Type)
	}
	if parts > MaxParts {
		return p, Malformed("A packet has %d parts, and the limit is %d", parts, MaxParts)
	}
	_, _ = r.in.Discard(fixedSize) // they are in the buffer
	r.sizes, r.sums, r.unread = nil, nil, 0
	if !p.hasTable(int(parts)) {
		return p, nil
	}
	return p, r.readTable(int(parts))
}

func (r *PacketReader) readTable(parts int) error {
	table, err := r.read(tableSize(parts), nil)
	if err != nil {
		return err
	}
	r.sizes, r.sums, r.unread = table[:4*parts], table[4*parts:], 0
	for size := range slices.Chunk(r.sizes, 4) {
		if n := le.Uint32(size); n != nullSize {
			r.unread += int64(n)
		}
	}
	return verify(le.Uint64(table[12*parts:]), table[:12*parts], "sizes")
}

// Unread returns how many bytes the parts that are left say that they have.
func (r *PacketReader) Unread() int64 { return r.unread }

// Part reads the next part, of which there must be one of at most limit bytes.
func (r *PacketReader) Part(limit int, memory Memory) ([]byte, error) {
	if len(r.sizes) == 0 {
		return nil, Malformed("A packet has too few parts")
	}
	size, sum := le.Uint32(r.sizes), le.Uint64(r.sums)
	r.sizes, r.sums = r.sizes[4:], r.sums[8:]
	if size == nullSize {
		return nil, nil
	}
	if int64(size) > int64(limit) {
		return nil, Malformed("A part of a packet has %d bytes, and the limit is %d", size, limit)
	}
	part, err := r.read(int(size), memory)
	if err != nil {
		return nil, err
	}
	return part, verify(sum, part, "part")
}

// Rest reads the parts that are left. If memory refuses one, the packet can still be skipped.
func (r *PacketReader) Rest(memory Memory) ([][]byte, error) {
	parts := make([][]byte, len(r.sizes)/4)
	for i := range parts {
		var err error
		if parts[i], err = r.Part(math.MaxInt32, memory); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// Skip drops the rest of the packet.
func (r *PacketReader) Skip() error {
	_, err := io.CopyN(io.Discard, r.in, r.unread)
	r.sizes, r.unread = nil, 0
	return err
}

// read takes memory as the bytes arrive, since a size costs its sender nothing.
func (r *PacketReader) read(size int, memory Memory) ([]byte, error) {
	const growth = 8
	first := int64(512 << 10)
	if memory == nil { // nobody answers for it yet
		first = 4 << 10
	}
	data := []byte{}
	for len(data) < size {
		have := len(data)
		want := int(min(int64(size), max(first, growth*int64(have))))
		if memory != nil {
			if err := memory.Hold(int64(want - have)); err != nil {
				return nil, err
			}
		}
		data = append(make([]byte, 0, want), data...)[:want]
		n, err := io.ReadFull(r.in, data[have:])
		r.unread -= int64(n)
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}
