package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// maxHeaderValue keeps each header within what balancers accept.
const maxHeaderValue = 6 << 10

// attempt sends the command once.
func (c *call) attempt(ctx context.Context, address string) error {
	req, err := c.newRequest(ctx, address)
	if err != nil {
		return err
	}
	var resp *http.Response
	if c.input != nil {
		resp, err = c.input.send(c.driver, req)
	} else {
		resp, err = c.driver.roundTrip(req)
	}
	if err != nil {
		return err
	}
	return c.receive(resp)
}

func (c *call) newRequest(ctx context.Context, address string) (*http.Request, error) {
	d := c.driver
	params, err := yson.Marshal(c.params)
	if err != nil {
		return nil, err
	}
	method, body := http.MethodGet, io.Reader(nil)
	if c.input != nil {
		method = http.MethodPut
	} else if c.info.Volatile || len(params) > maxHeaderValue {
		method, body = http.MethodPost, bytes.NewReader(params)
	}
	url := d.scheme + "://" + address + "/api/v" + strconv.Itoa(int(c.version)) + "/" + c.version.Names(c.info)[0]
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"User-Agent":          {"miniyt"},
		httpwire.HeaderFormat: {"<format=text>yson"},
		httpwire.OutputFormat: {"yson"},
	}
	if c.info.Heavy { // or a light proxy turns it away
		req.Header.Set("X-YT-Suppress-Redirect", "1")
	}
	if body == nil {
		setParameters(req.Header, params)
	} else {
		req.Header.Set(httpwire.InputFormat, "yson")
	}
	if c.info.Output != command.Structured {
		req.Header.Set("Accept-Encoding", d.coding.Name())
	}
	if d.config.Token != "" {
		req.Header.Set("Authorization", "OAuth "+d.config.Token)
	}
	if user := c.cmd.Request().User; user != "" {
		if !fitsHeader(user) {
			return nil, yterrors.Errorf(yterrors.CodeAuthenticationError, "User name %q cannot be sent over HTTP", user)
		}
		req.Header.Set(httpwire.UserName, user)
	}
	return req, nil
}

// fitsHeader reports whether a name arrives as it is. net/http trims a header, which would name
// another user, or none and so root.
func fitsHeader(name string) bool {
	isControl := func(r rune) bool { return r < ' ' || r == 0x7f }
	return name == strings.TrimSpace(name) && !strings.ContainsFunc(name, isControl)
}

func setParameters(h http.Header, params []byte) {
	if len(params) <= maxHeaderValue {
		h[httpwire.Parameters] = []string{string(params)}
		return
	}
	i := 0
	for piece := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, params), maxHeaderValue) {
		h.Set(httpwire.Parameters+"-"+strconv.Itoa(i), string(piece))
		i++
	}
}

// roundTrip follows no redirect, which would take the token to another host.
func (d *Driver) roundTrip(req *http.Request) (*http.Response, error) {
	resp, err := d.transport.RoundTrip(req)
	if err == nil {
		d.reached.Store(true)
		return resp, nil
	}
	if failedToConnect(err) {
		err = unreachable{err}
	}
	return nil, transportError(req.URL.Host, err)
}

func failedToConnect(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return true
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError))
}

func transportError(address string, err error) error {
	return yterrors.Errorf(yterrors.CodeTransportError, "Request to %s failed: %w", address, err)
}
