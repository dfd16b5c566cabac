package server

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/door"
	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/internal/proxy/httpwire/coding"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func splitAPIPath(path string) (version httpwire.API, name string, ok bool) {
	rest, ok := strings.CutPrefix(path, "/api/")
	prefix, name, _ := strings.Cut(rest, "/")
	switch {
	case ok && prefix == "v3":
		return httpwire.V3, name, true
	case ok && prefix == "v4":
		return httpwire.V4, name, true
	}
	return 0, "", false
}

// descriptor has exactly the keys that the Python client knows: it fails on any other.
type descriptor struct {
	Name     string       `json:"name"`
	Input    command.Kind `json:"input_type"`
	Output   command.Kind `json:"output_type"`
	Volatile bool         `json:"is_volatile"`
	Heavy    bool         `json:"is_heavy"`
}

func describeCommands(v httpwire.API) []descriptor {
	var list []descriptor
	for _, info := range command.All() {
		for _, name := range v.Names(info) {
			list = append(list, descriptor{name, info.Input, v.Output(info), info.Volatile, info.Heavy})
		}
	}
	return list
}

// call is one command on its way through the server.
type call struct {
	server   *Server
	w        http.ResponseWriter
	r        *http.Request
	body     *body
	info     *command.Info
	version  httpwire.API
	admitted bool // the gate has let it in

	headerFormat headerFormat
	params       command.Params
	output       formatSpec
	out          response
}

// maxStrangersBody bounds the parameters of the one command that needs no token.
const maxStrangersBody = 4 << 10

func (s *Server) serveCommand(w http.ResponseWriter, r *http.Request, version httpwire.API, name string) {
	caller := callerOf(r)
	caller.RequestID = guid.New().String()
	w.Header()[httpwire.RequestID] = []string{caller.RequestID}
	w.Header()[httpwire.TraceID] = []string{traceID(r.Header.Get("Traceparent")).String()}
	w.Header()[httpwire.Proxy] = []string{r.Host}

	c := &call{server: s, w: w, r: r, body: s.newBody(w, r), info: version.Find(name), version: version}
	defer c.body.release()
	if name == "discover_proxies" {
		c.body.src = http.MaxBytesReader(w, r.Body, maxStrangersBody)
	}
	var err error
	if c.info == nil {
		err = c.refuseUnknown(caller, name)
	} else {
		err = s.gate.Before(caller, c).Do(r.Context(), c.info.New())
	}
	if err != nil {
		c.fail(err)
	}
}

// refuseUnknown authenticates first, since the body of a known caller is drained.
func (c *call) refuseUnknown(caller gate.Caller, name string) error {
	if _, err := c.server.gate.Authenticate(c.r.Context(), caller); err != nil {
		return err
	}
	c.admitted = true
	if err := command.Refusal(name); err != nil {
		return err
	}
	return refuse(http.StatusNotFound, yterrors.CodeGeneric,
		"Command %.100q is not registered in API v%d", name, c.version)
}

// Do is the exchange behind the gate: it fills cmd from the request, runs it and writes its answer.
func (c *call) Do(ctx context.Context, cmd command.Command) error {
	c.admitted = true
	accepted, ok := coding.Negotiate(c.r.Header.Get("Accept-Encoding"))
	if !ok {
		return unsupportedEncoding(c.r, "Accept-Encoding")
	}
	c.out = response{w: c.w, conn: &c.body.conn, coding: accepted, stall: c.server.config.StallTimeout}
	if err := c.readParams(); err != nil {
		return err
	}
	if err := c.info.Fill(cmd, c.params); err != nil {
		return err
	}
	switch cmd := cmd.(type) {
	case *command.DiscoverProxies:
		cmd.Address = c.r.Host
		cmd.RPCAddress = func() (string, error) { return door.Open(c.server).RPCAddress(c.r) }
	case *command.ExecuteBatch:
		cmd.Dialect = c.version
	}
	output, err := c.outputFormat()
	if err != nil {
		return err
	}
	if err := c.attachInput(cmd.Request()); err != nil {
		return err
	}
	ctx, cancel, err := c.withTimeout(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	if err := c.server.driver.Do(ctx, cmd); err != nil {
		return err
	}
	c.body.drain()
	if err := c.writeResult(cmd, output); err != nil {
		return err
	}
	return c.out.finish()
}

// withTimeout applies the parameter timeout, unless the command gives that name a meaning of its own.
func (c *call) withTimeout(ctx context.Context) (context.Context, context.CancelFunc, error) {
	var timeout yson.Duration
	if err := c.params.Get("timeout", &timeout); err != nil || timeout <= 0 || c.info.Takes("timeout") {
		return ctx, func() {}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeout))
	return ctx, cancel, nil
}

func unsupportedEncoding(r *http.Request, header string) error {
	return refuse(http.StatusUnsupportedMediaType, yterrors.CodeGeneric, "Unsupported %s %.100q", header, r.Header.Get(header))
}

// outputFormat is settled before the command runs, so that a bad one changes nothing.
func (c *call) outputFormat() (*format.Format, error) {
	if c.info.Output == command.Binary {
		return nil, nil
	}
	f, err := c.output.parse("output")
	if err == nil && c.version.Output(c.info) == command.Structured {
		err = f.CheckNodeOutput()
	}
	return f, err
}

func (c *call) attachInput(envelope *command.Envelope) (err error) {
	if c.info.Input == command.Null {
		return nil
	}
	encoding, ok := coding.Lookup(c.r.Header.Get("Content-Encoding"))
	if !ok {
		return unsupportedEncoding(c.r, "Content-Encoding")
	}
	decoded := encoding.NewReader(c.body)
	if c.info.Input == command.Binary {
		envelope.Bytes = c.body.limits.Streamed(decoded)
		return nil
	}
	f, err := c.inputFormat()
	switch {
	case err != nil:
	case c.info.Input == command.Structured:
		envelope.Value, err = f.ReadNode(c.body.limits.Held(decoded))
	case c.info.Streams:
		envelope.Rows, err = f.NewReader(c.body.limits.Streamed(decoded))
	default:
		envelope.Rows, err = f.NewReader(c.body.limits.Held(decoded))
	}
	return err
}

func (c *call) fail(err error) {
	if errors.Is(err, httpwire.ErrDropped) {
		panic(http.ErrAbortHandler)
	}
	if !c.admitted {
		c.server.turnAway(c.w, c.r, err)
		return
	}
	if c.out.started() {
		var dump bool
		_ = c.params.Get("dump_error_into_response", &dump) // a malformed flag is off
		c.out.fail(err, dump)
		return
	}
	if refused := c.body.limits.Refused(); refused != nil { // however the layers between have wrapped it
		c.server.turnAway(c.w, c.r, refused)
		return
	}
	c.body.drain()
	c.server.limitWriting(c.w)
	writeError(c.w, err)
}
