package rpcwire

import (
	"google.golang.org/protobuf/proto"

	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// The first part of a message is one of these tags, and then a header.
const (
	TagHandshake = "bush"
	TagRequest   = "rpci"
	TagResponse  = "rpco"
	TagCancel    = "rpcc"
	TagPayload   = "rpcp"
	TagFeedback  = "rpcf"

	// MaxHeaderSize bounds that part.
	MaxHeaderSize = 64 << 10
)

// Header returns the first part of a message. The header must have its required fields.
func Header(tag string, header proto.Message) []byte {
	return appendMessage(append(make([]byte, 0, 64), tag...), header)
}

// ParseHeader reads the first part of a message.
func ParseHeader(part []byte) (proto.Message, error) {
	var header proto.Message
	switch tag := part[:min(len(part), 4)]; string(tag) {
	case TagHandshake:
		header = new(pb.Handshake)
	case TagRequest:
		header = new(pb.RequestHeader)
	case TagResponse:
		header = new(pb.ResponseHeader)
	case TagCancel:
		header = new(pb.CancelHeader)
	case TagPayload:
		header = new(pb.PayloadHeader)
	case TagFeedback:
		header = new(pb.FeedbackHeader)
	default:
		return nil, Malformed("Unknown type of message %q", tag)
	}
	return header, Unmarshal(part[4:], header)
}

// OpenBody returns the message in the body of a request, and decompresses its attachments in place.
// A request that names no codec has its body in an envelope:
//
//	envelope size:4  message size:4  envelope  message
func OpenBody(codec *int32, body []byte, attachments [][]byte, memory Memory) (message []byte, err error) {
	if codec != nil {
		for i, attachment := range attachments {
			if attachments[i], err = Decompress(*codec, attachment, memory); err != nil {
				return nil, err
			}
		}
		return Decompress(*codec, body, memory)
	}
	if len(body) < 8 || 8+uint64(le.Uint32(body))+uint64(le.Uint32(body[4:])) != uint64(len(body)) {
		return nil, Malformed("The envelope of a body does not match its size")
	}
	start := 8 + le.Uint32(body)
	var envelope pb.BodyEnvelope
	if err := Unmarshal(body[8:start], &envelope); err != nil {
		return nil, err
	}
	return Decompress(envelope.GetCodec(), body[start:], memory)
}

// Body returns an uncompressed body, in an envelope or not. It is never null.
func Body(message proto.Message, enveloped bool) []byte {
	if !enveloped {
		return Marshal(message)
	}
	body := appendMessage(make([]byte, 8), message)
	le.PutUint32(body[4:], uint32(len(body)-8))
	return body
}

// MarshalError returns an error as a response header holds it.
func MarshalError(tree *yterrors.Error) []byte {
	shape := pb.API().Messages().ByName("Error")
	message, err := FromValue(shape, tree)
	if err != nil { // an attribute has no YSON form, or the tree is too deep
		flat, _ := yson.Marshal(&yterrors.Error{Code: tree.Code, Message: tree.Error()})
		message, _ = FromYSON(shape, flat)
	}
	return Marshal(message)
}

// GUID returns an id as Go has it. Nil gives the zero id.
func GUID(id *pb.Guid) guid.GUID { return guid.FromHalves(id.GetHigh(), id.GetLow()) }

// NewGuid is the inverse of [GUID].
func NewGuid(id guid.GUID) *pb.Guid {
	high, low := id.Halves()
	return &pb.Guid{High: &high, Low: &low}
}
