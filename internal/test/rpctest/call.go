package rpctest

import (
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Call is one call. Its header may be changed until it starts.
type Call struct {
	Header *pb.RequestHeader
	// Fed is the position up to which the server has read the client's stream, and Written the end of that stream.
	Fed, Written int64

	client   *Client
	sequence int32
	position int64    // in the server's stream
	arrived  [][]byte // of that stream
	response *Message
}

// New returns a call of a method of ApiService.
func (c *Client) New(method string) *Call {
	header := &pb.RequestHeader{
		RequestId: rpcwire.NewGuid(guid.New()), Service: new("ApiService"), Method: &method, MajorVersion: new(int32(1)),
	}
	if !c.Envelope {
		header.RequestCodec = new(int32(0))
	}
	if c.Token != "" {
		header.Credentials = &pb.RequestHeader_Credentials{Token: &c.Token}
	}
	if c.User != "" {
		header.User = &c.User
	}
	return &Call{Header: header, client: c}
}

func (c *Call) declared() protoreflect.MethodDescriptor {
	if service := pb.API().Services().ByName(protoreflect.Name(c.Header.GetService())); service != nil {
		return service.Methods().ByName(protoreflect.Name(c.Header.GetMethod()))
	}
	return nil
}

// Start sends the request, whose body is given in YSON with the names of api.proto. An unknown method gets none.
func (c *Call) Start(body string, attachments ...[]byte) (err error) {
	var message proto.Message
	if method := c.declared(); method != nil {
		if message, err = rpcwire.FromYSON(method.Input(), yson.RawValue(body)); err != nil {
			return err
		}
	}
	return c.StartWith(message, attachments...)
}

// StartWith sends the request.
func (c *Call) StartWith(body proto.Message, attachments ...[]byte) error {
	parts := append([][]byte{rpcwire.Body(body, c.Header.RequestCodec == nil)}, attachments...)
	return c.client.Send(rpcwire.TagRequest, c.Header, parts...)
}

// Write sends the next payload of the client's stream. A nil attachment ends it.
func (c *Call) Write(attachments ...[]byte) error {
	c.sequence++
	return c.WriteAt(c.sequence-1, attachments...)
}

// WriteAt sends a payload that has a number.
func (c *Call) WriteAt(sequence int32, attachments ...[]byte) error {
	for _, attachment := range attachments {
		c.Written += int64(max(len(attachment), 1))
	}
	h := c.Header
	header := &pb.PayloadHeader{RequestId: h.RequestId, Service: h.Service, Method: h.Method, SequenceNumber: &sequence}
	return c.client.Send(rpcwire.TagPayload, header, attachments...)
}

// Peek returns the next attachment of the server's stream, or io.EOF after the last, and sends no feedback.
func (c *Call) Peek() ([]byte, error) {
	for len(c.arrived) == 0 {
		if c.response != nil {
			_, err := c.Wait()
			return nil, errors.Join(err, io.ErrUnexpectedEOF)
		}
		if err := c.Step(); err != nil {
			return nil, err
		}
	}
	attachment := c.arrived[0]
	c.arrived = c.arrived[1:]
	c.position += int64(max(len(attachment), 1))
	if attachment == nil {
		return nil, io.EOF
	}
	return attachment, nil
}

// Read is [Call.Peek] with feedback.
func (c *Call) Read() ([]byte, error) {
	attachment, err := c.Peek()
	if err != nil {
		return nil, err
	}
	return attachment, c.Feed(c.position)
}

// Feed says how far the server's stream has been read.
func (c *Call) Feed(position int64) error {
	h := c.Header
	header := &pb.FeedbackHeader{RequestId: h.RequestId, Service: h.Service, Method: h.Method, ReadPosition: &position}
	return c.client.Send(rpcwire.TagFeedback, header)
}

// Step takes the next message of the call.
func (c *Call) Step() error {
	m, err := c.client.receive(rpcwire.GUID(c.Header.RequestId))
	switch header := m.Header.(type) {
	case *pb.ResponseHeader:
		c.response = &m
	case *pb.PayloadHeader:
		if len(m.Parts) == 0 {
			return errors.New("a payload has no attachment")
		}
		c.arrived = append(c.arrived, m.Parts...)
	case *pb.FeedbackHeader:
		c.Fed = header.GetReadPosition()
		if len(m.Parts) > 0 || c.Fed > c.Written {
			return fmt.Errorf("feedback has %d attachments and the position %d of %d", len(m.Parts), c.Fed, c.Written)
		}
	}
	return err
}

// Answer is a successful response.
type Answer struct {
	Body        []byte
	Attachments [][]byte
	call        *Call
}

// Wait returns the response, which must have the form of the request.
func (c *Call) Wait() (a Answer, err error) {
	for c.response == nil {
		if err := c.Step(); err != nil {
			return a, err
		}
	}
	header, parts := c.response.Header.(*pb.ResponseHeader), c.response.Parts
	switch {
	case header.Error != nil:
		failure := new(yterrors.Error)
		if err := decode(pb.API().Messages().ByName("Error"), header.Error, failure); err != nil {
			return a, err
		}
		return a, failure
	case len(parts) == 0 || parts[0] == nil:
		return a, errors.New("the body is null")
	case (header.Codec == nil) != (c.Header.RequestCodec == nil) || header.GetCodec() != 0:
		return a, errors.New("the response has another form than the request")
	case header.Codec == nil && (len(parts[0]) < 8 || string(parts[0][:4]) != "\x00\x00\x00\x00"):
		return a, errors.New("the envelope is not empty")
	}
	a = Answer{Attachments: parts[1:], call: c}
	a.Body, err = rpcwire.OpenBody(header.Codec, parts[0], nil, nil)
	return a, err
}

// Decode reads the body as YSON with the names of api.proto. It fails if a required field is missing.
func (a Answer) Decode(target any) error { return decode(a.call.declared().Output(), a.Body, target) }

func decode(shape protoreflect.MessageDescriptor, data []byte, target any) error {
	if err := proto.Unmarshal(data, dynamicpb.NewMessage(shape)); err != nil {
		return err
	}
	node, err := rpcwire.ToYSON(shape, data)
	if err != nil {
		return err
	}
	return yson.Unmarshal(node, target)
}

// Do is [Call.Start] and [Call.Wait].
func (c *Call) Do(body string, attachments ...[]byte) (Answer, error) {
	if err := c.Start(body, attachments...); err != nil {
		return Answer{}, err
	}
	return c.Wait()
}
