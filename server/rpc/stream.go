package rpc

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	defaultWindow = 16 << 20
	// maxQueued bounds what a client may send ahead. It is four times the widest window of any SDK.
	maxQueued = 128 << 20
	// attachmentOverhead is about what a queued attachment takes besides its bytes.
	attachmentOverhead = 256

	// A payload can overtake its request. Then it is the end of a reader's empty stream, and so is small.
	maxEarlyPayloads = 256
	maxEarlySize     = 1 << 10
)

// payload is some attachments of a client's stream.
type payload struct {
	sequence    int32
	codec       int32
	attachments [][]byte
	size        int64
	input       *gate.Input
}

type earlyPayload struct {
	call guid.GUID
	payload
}

func (c *conn) receivePayload(header *pb.PayloadHeader) error {
	p := payload{sequence: header.GetSequenceNumber(), codec: header.GetCodec(), size: c.packets.Unread()}
	call := c.find(header.RequestId)
	if call == nil || call.stream == nil {
		return c.keepEarly(rpcwire.GUID(header.RequestId), p)
	}
	p.input = c.listener.house.Gate.NewInput()
	attachments, refusal, err := c.rest(p.input)
	if failure := cmp.Or(refusal, err); failure != nil {
		p.input.Release()
		call.cancel(failure)
		return err
	}
	p.attachments = attachments
	call.stream.deliver(p)
	return nil
}

// keepEarly also meets the payloads of calls that have ended, which newer ones push out.
func (c *conn) keepEarly(call guid.GUID, p payload) (err error) {
	if p.size > maxEarlySize {
		return c.skip()
	}
	p.attachments, _, err = c.rest(&allowance{maxEarlySize})
	if err != nil || len(p.attachments)*attachmentOverhead > maxEarlySize {
		return err
	}
	if len(c.early) == maxEarlyPayloads {
		c.early = slices.Delete(c.early, 0, 1)
	}
	c.early = append(c.early, earlyPayload{call, p})
	return nil
}

func (c *conn) deliverEarly(call *call) {
	c.early = slices.DeleteFunc(c.early, func(p earlyPayload) bool {
		if p.call == call.id {
			p.input = c.listener.house.Gate.NewInput()
			call.stream.deliver(p.payload)
		}
		return p.call == call.id
	})
}

// stream is the attachments that go each way between a request and its response. The connection calls deliver and
// acknowledge, and the call does all else. A position counts the bytes of attachments, and 1 for one that has none.
type stream struct {
	call    *call
	changed chan struct{}

	current  payload // what is left of the one being read
	consumed int64   // the position in the client's stream
	unpacked int64
	ended    bool
	sequence int32 // of the next payload to send

	mu           sync.Mutex // guards the fields below
	queue        map[int32]payload
	queued       int64
	next         int32 // the payload to read
	sent, passed int64 // positions in the server's stream: its end, and what the client has read
	closed       bool
}

func newStream(c *call) *stream {
	return &stream{call: c, changed: make(chan struct{}, 1), queue: map[int32]payload{}}
}

func weight(attachment []byte) int64 { return int64(max(len(attachment), 1)) }

func (s *stream) deliver(p payload) {
	if err := s.enqueue(p); err != nil {
		p.input.Release()
		s.call.cancel(err)
	}
}

func (s *stream) enqueue(p payload) error {
	overhead := int64(1+len(p.attachments)) * attachmentOverhead
	if err := p.input.Hold(overhead); err != nil {
		return err
	}
	p.size += overhead
	s.mu.Lock()
	defer s.mu.Unlock()
	_, repeated := s.queue[p.sequence]
	switch {
	case s.closed:
		return io.ErrClosedPipe
	case repeated || p.sequence < s.next:
		return rpcwire.Malformed("Payload %d of a stream has come twice", p.sequence)
	case s.queued > maxQueued:
		return errs.Generic("The client has sent over %d bytes of a stream ahead of the server", maxQueued)
	}
	s.queue[p.sequence] = p
	s.queued += p.size
	s.signal()
	return nil
}

func (s *stream) acknowledge(position int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if position > s.sent {
		s.call.cancel(rpcwire.Malformed("The client has read a stream up to %d, past its end at %d", position, s.sent))
	}
	s.passed = max(s.passed, position)
	s.signal()
}

func (s *stream) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// await returns once ready, which runs under the mutex, holds. The client may ask for a timeout below the server's.
func (s *stream) await(asked int64, ready func() bool) error {
	timeout := s.call.conn.listener.house.StallTimeout
	if asked > 0 {
		timeout = min(timeout, durationOf(asked))
	}
	stalled := time.NewTimer(timeout)
	defer stalled.Stop()
	for ctx := s.call.ctx; ; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		s.mu.Lock()
		done := ready()
		s.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
		case <-stalled.C:
			return yterrors.Errorf(yterrors.CodeTimeout, "The client's side of a stream has stalled for %v", timeout)
		}
	}
}

// receive returns the client's next attachment, or io.EOF after the last.
func (s *stream) receive() ([]byte, error) {
	if s.ended {
		return nil, io.EOF
	}
	for len(s.current.attachments) == 0 {
		s.releaseCurrent()
		if err := s.await(s.call.header.GetStreaming().GetReadTimeout(), s.dequeueLocked); err != nil {
			return nil, err
		}
	}
	attachment := s.current.attachments[0]
	s.current.attachments = s.current.attachments[1:]
	s.consumed += weight(attachment)
	h := s.call.header
	feedback := &pb.FeedbackHeader{RequestId: h.RequestId, Service: h.Service, Method: h.Method, ReadPosition: &s.consumed}
	if err := s.call.conn.send(rpcwire.Header(rpcwire.TagFeedback, feedback)); err != nil {
		return nil, err
	}
	if attachment == nil {
		s.ended = true
		return nil, io.EOF
	}
	data, err := rpcwire.Decompress(s.current.codec, attachment, s.current.input)
	s.unpacked += int64(len(data))
	if limit := s.call.conn.listener.house.MaxUploadSize; s.unpacked > limit {
		return nil, errs.Generic("The upload is over the limit of %d bytes", limit)
	}
	return data, err
}

func (s *stream) dequeueLocked() bool {
	p, arrived := s.queue[s.next]
	if arrived {
		delete(s.queue, s.next)
		s.next++
		s.queued -= p.size
		s.current = p
	}
	return arrived
}

// expectEnd reads the stream of a client that has nothing to send.
func (s *stream) expectEnd() error {
	_, err := s.receive()
	if err == io.EOF {
		return nil
	}
	return cmp.Or(err, rpcwire.Malformed("A reader has sent data"))
}

// send sends an attachment once it fits the client's window, and does not keep it. Nil ends the stream.
func (s *stream) send(attachment []byte) error {
	h := s.call.header
	window := cmp.Or(max(h.GetStreaming().GetWindowSize(), 0), defaultWindow)
	size := weight(attachment)
	err := s.await(h.GetStreaming().GetWriteTimeout(), func() bool {
		fits := s.sent == s.passed || s.sent-s.passed+size <= window
		if fits {
			s.sent += size
		}
		return fits
	})
	if err != nil {
		return err
	}
	header := &pb.PayloadHeader{
		RequestId: h.RequestId, Service: h.Service, Method: h.Method, SequenceNumber: new(s.sequence), Codec: new(int32(0)),
	}
	s.sequence++
	return s.call.conn.send(rpcwire.Header(rpcwire.TagPayload, header), attachment)
}

func (s *stream) releaseCurrent() {
	if s.current.input != nil {
		s.current.input.Release()
	}
	s.current = payload{}
}

func (s *stream) close() {
	s.releaseCurrent()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.queue {
		p.input.Release()
	}
	s.queue, s.closed = nil, true
}
