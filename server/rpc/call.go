package rpc

import (
	"context"
	"errors"
	"runtime/debug"

	"google.golang.org/protobuf/proto"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// call is one request on its way to its response. Once it has started, its connection uses only cancel and stream.
type call struct {
	conn   *conn
	header *pb.RequestHeader
	id     guid.GUID
	method *method
	places places // of which it holds one
	caller gate.Caller
	ctx    context.Context
	cancel context.CancelCauseFunc
	input  *gate.Input
	memory rpcwire.Memory // for all that the call holds, its answer too
	stream *stream        // nil unless the method streams

	turn, nextTurn chan struct{} // see [call.inTurn]
	order          *order

	body        []byte
	attachments [][]byte
	params      command.Params

	answer   proto.Message // nil is an empty one
	attached [][]byte
}

func (c *call) run() {
	defer c.conn.listener.leave(c.places)
	defer c.input.Release()
	defer c.cancel(nil)
	err := c.serve()
	c.passTurn()
	c.conn.unregister(c)
	if c.stream != nil {
		c.stream.close()
	}
	switch {
	case errors.Is(err, httpwire.ErrDropped):
		c.conn.close()
	case err != nil:
		c.fail(err)
	default:
		c.succeed()
	}
}

func (c *call) serve() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errs.Generic("Internal error in %s: %v", c.method.Name(), cause).With("stack", string(debug.Stack()))
		}
	}()
	if timeout := c.header.GetTimeout(); timeout > 0 {
		var stop context.CancelFunc
		c.ctx, stop = context.WithTimeout(c.ctx, durationOf(timeout))
		defer stop()
	}
	if c.body, err = rpcwire.OpenBody(c.header.RequestCodec, c.body, c.attachments, c.memory); err != nil {
		return err
	}
	if err = c.method.serve(c); err != nil && errors.Is(err, context.Canceled) && c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return err
}

// through sends a command through the gate to work, which does all else that belongs to it.
func (c *call) through(cmd command.Command, work func() error) error {
	next := command.DriverFunc(func(context.Context, command.Command) error { return work() })
	return c.conn.listener.house.Gate.Before(c.caller, next).Do(c.ctx, cmd)
}

// execute runs a command that has passed the gate.
func (c *call) execute(cmd command.Command) error { return c.conn.listener.house.Driver.Do(c.ctx, cmd) }

// do sends a command through the gate, and runs it.
func (c *call) do(cmd command.Command) error { return c.doAs(c.caller, cmd) }

func (c *call) doAs(caller gate.Caller, cmd command.Command) error {
	house := c.conn.listener.house
	return house.Gate.Before(caller, house.Driver).Do(c.ctx, cmd)
}

// succeed answers in the form of the request, and never compresses: every client takes that.
func (c *call) succeed() {
	header := &pb.ResponseHeader{RequestId: rpcwire.NewGuid(c.id)}
	enveloped := c.header.RequestCodec == nil
	if !enveloped {
		header.Codec = new(int32(0))
	}
	parts := make([][]byte, 0, 2+len(c.attached))
	parts = append(parts, rpcwire.Header(rpcwire.TagResponse, header), rpcwire.Body(c.answer, enveloped))
	_ = c.conn.send(append(parts, c.attached...)...) // fails only if the peer has gone
}

func (c *call) fail(err error) {
	header := &pb.ResponseHeader{RequestId: rpcwire.NewGuid(c.id), Error: rpcwire.MarshalError(treeOf(err))}
	_ = c.conn.send(rpcwire.Header(rpcwire.TagResponse, header)) // fails only if the peer has gone
}

// treeOf returns a refusal of the gate as it is, however the layers between have wrapped it.
func treeOf(err error) *yterrors.Error {
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		return refusal.Cause
	}
	return yterrors.Convert(err)
}
