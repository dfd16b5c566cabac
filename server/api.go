package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/internal/proxy/httpwire/coding"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func splitAPIPath(path string) (version command.Version, name string, ok bool) {
	rest, ok := strings.CutPrefix(path, "/api/")
	switch prefix, name, _ := strings.Cut(rest, "/"); {
	case ok && prefix == "v3":
		return command.V3, name, true
	case ok && prefix == "v4":
		return command.V4, name, true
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

func describeCommands(v command.Version) []descriptor {
	var list []descriptor
	for _, info := range command.All() {
		for _, name := range info.Names(v) {
			list = append(list, descriptor{name, info.Input, info.OutputIn(v), info.Volatile, info.Heavy})
		}
	}
	return list
}

// call is one command on its way through the server.
type call struct {
	w       http.ResponseWriter
	r       *http.Request
	body    *body
	info    *command.Info
	version command.Version

	headerFormat headerFormat
	params       command.Params
	output       formatSpec
	out          response
}

const maxStrangersBody = 4 << 10

func (s *Server) serveCommand(w http.ResponseWriter, r *http.Request, version command.Version, name string) {
	start, id := time.Now(), guid.New().String()
	w.Header()[httpwire.RequestID], w.Header()[httpwire.Proxy] = []string{id}, []string{r.Host}
	user, err := s.authenticate(r)
	if err != nil && name == "discover_proxies" { // it tells no more than /hosts
		user, err = "guest", nil
		r = r.WithContext(r.Context())
		r.Body = http.MaxBytesReader(w, r.Body, maxStrangersBody)
	}
	if err != nil {
		s.turnAway(w, r, err)
		return
	}
	c := &call{w: w, r: r, body: s.newBody(w, r), info: command.Find(version, name), version: version}
	defer c.body.release()
	if c.info == nil {
		c.fail(refuse(http.StatusNotFound, yterrors.CodeGeneric, "Command %.100q is not registered in API v%d", name, version))
		return
	}
	err = c.run(s.driver, user)
	code, took := yterrors.CodeOK, time.Since(start)
	if err != nil {
		_, tree := classify(err)
		code = tree.Code
		if !s.writesStopped() && vfs.IsFull(err) {
			s.config.Logger.WarnContext(r.Context(), "the disk is full", "command", name, "request_id", id)
		}
	}
	s.metrics.record(c.info, code, took)
	s.config.Logger.LogAttrs(r.Context(), slog.LevelDebug, "command",
		slog.String("name", name), slog.String("user", cmp.Or(user, rootUser)), slog.Int("code", int(code)),
		slog.Duration("took", took), slog.String("request_id", id))
	if err != nil {
		c.fail(err)
	}
}

func (c *call) run(driver command.Driver, user string) error {
	accepted, ok := coding.Negotiate(c.r.Header.Get("Accept-Encoding"))
	if !ok {
		return unsupportedEncoding(c.r, "Accept-Encoding")
	}
	c.out = response{w: c.w, conn: &c.body.conn, coding: accepted, stall: c.body.server.config.StallTimeout}
	if err := c.readParams(); err != nil {
		return err
	}
	cmd, err := c.info.DecodeParams(c.params)
	if err != nil {
		return err
	}
	cmd.Request().User, cmd.Request().Version = user, c.version
	if discover, ok := cmd.(*command.DiscoverProxies); ok {
		discover.Address = c.r.Host
	}
	output, err := c.outputFormat()
	if err != nil {
		return err
	}
	if err := c.attachInput(cmd.Request()); err != nil {
		return err
	}
	ctx, cancel, err := c.context()
	if err != nil {
		return err
	}
	defer cancel()
	if err := driver.Do(ctx, cmd); err != nil {
		return err
	}
	c.body.drain()
	return c.writeResult(cmd, output)
}

// context applies the parameter timeout, unless the command gives that name a meaning of its own.
func (c *call) context() (context.Context, context.CancelFunc, error) {
	var timeout yson.Duration
	if err := c.params.Get("timeout", &timeout); err != nil || timeout <= 0 || c.info.Takes("timeout") {
		return c.r.Context(), func() {}, err
	}
	ctx, cancel := context.WithTimeout(c.r.Context(), time.Duration(timeout))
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
	if err == nil && c.info.OutputIn(c.version) == command.Structured {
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
		envelope.Bytes = c.body.streamed(decoded)
		return nil
	}
	f, err := c.inputFormat()
	switch {
	case err != nil:
	case c.info.Input == command.Structured:
		envelope.Value, err = f.ReadNode(c.body.held(decoded))
	case c.info.Streams:
		envelope.Rows, err = f.NewReader(c.body.streamed(decoded))
	default:
		envelope.Rows, err = f.NewReader(c.body.held(decoded))
	}
	return err
}

func (c *call) fail(err error) {
	if errors.Is(err, httpwire.ErrDropped) {
		panic(http.ErrAbortHandler)
	}
	if c.out.started() {
		var dump bool
		_ = c.params.Get("dump_error_into_response", &dump) // a malformed flag is off
		c.out.fail(err, dump)
		return
	}
	if c.body.refused != nil { // however the layers between have wrapped it
		c.body.server.turnAway(c.w, c.r, c.body.refused)
		return
	}
	c.body.drain()
	c.body.server.limitWriting(c.w)
	writeError(c.w, err)
}
