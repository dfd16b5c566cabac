package server

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt/yson"
)

// readParams merges the parameters of the query string, the headers and a POST body, the later
// winning, and settles the format of the output.
func (c *call) readParams() (err error) {
	c.headerFormat, err = parseHeaderFormat(c.r.Header.Get(httpwire.HeaderFormat))
	if err != nil {
		return err
	}
	c.params, err = parseQuery(c.r.URL.RawQuery)
	if err != nil {
		return err
	}
	node, err := c.headerNode(httpwire.Parameters)
	if err != nil {
		return err
	}
	if err := c.mergeParams(node); err != nil {
		return err
	}
	// The body of a command that takes input is its input under any verb.
	if c.r.Method == http.MethodPost && c.info.Input == command.Null {
		if err := c.readBodyParams(); err != nil {
			return err
		}
	}
	c.output, err = c.outputSpec()
	return err
}

func (c *call) readBodyParams() error {
	var first [1]byte
	if _, err := io.ReadFull(c.body, first[:]); err != nil {
		if err == io.EOF { // an empty body
			return nil
		}
		return err
	}
	text := c.body.limits.Held(io.MultiReader(bytes.NewReader(first[:]), c.body))
	f, err := c.inputFormat()
	if err != nil {
		return err
	}
	node, err := f.ReadNode(text)
	if err != nil {
		return errs.Generic("Error parsing parameters from the request body: %w", err)
	}
	return c.mergeParams(node)
}

func (c *call) mergeParams(node yson.RawValue) (err error) {
	if node == nil {
		return nil
	}
	var later command.Params
	if err := yson.Unmarshal(node, &later); err != nil {
		return errs.Generic("Error parsing parameters: %w", err)
	}
	c.params, err = merge(c.params, later, 0)
	return err
}

// maxMergeDepth is small, since each level of a merge holds a copy of all that is below it.
const maxMergeDepth = 4

// merge adds later to earlier, descending where both hold a map.
func merge(earlier, later command.Params, depth int) (command.Params, error) {
	if len(earlier) == 0 {
		return later, nil
	}
	if depth > maxMergeDepth {
		return nil, errs.Generic("A parameter is given twice, as maps that overlap more than %d levels deep", maxMergeDepth)
	}
	for name, value := range later {
		var a, b command.Params
		old, both := earlier[name]
		if both && yson.Unmarshal(old, &a) == nil && yson.Unmarshal(value, &b) == nil && a != nil && b != nil {
			merged, err := merge(a, b, depth+1)
			if err == nil {
				value, err = yson.MarshalFormat(merged, yson.FormatBinary)
			}
			if err != nil {
				return nil, err
			}
		}
		earlier[name] = value
	}
	return earlier, nil
}

// headerNode decodes a header, or returns nil if it is absent.
func (c *call) headerNode(name string) (yson.RawValue, error) {
	text, err := gatherHeader(c.r.Header, name)
	if err != nil || text == "" {
		return nil, err
	}
	node, err := c.headerFormat.read(text)
	if err != nil {
		return nil, errs.Generic("Error parsing header %s: %w", name, err)
	}
	return node, nil
}

// gatherHeader returns a header that comes whole, or as numbered pieces of base64.
func gatherHeader(h http.Header, name string) (string, error) {
	if whole := h[name]; len(whole) > 0 {
		return whole[0], nil
	}
	if h[name+"-0"] == nil && h[name+"0"] == nil {
		return "", nil
	}
	var encoded strings.Builder
	for i := 0; ; i++ {
		piece := h[name+"-"+strconv.Itoa(i)]
		if piece == nil {
			piece = h[name+strconv.Itoa(i)]
		}
		if len(piece) == 0 {
			break
		}
		encoded.WriteString(piece[0])
	}
	text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded.String(), "="))
	if err != nil {
		return "", errs.Generic("Error decoding the pieces of header %s from base64: %w", name, err)
	}
	return string(text), nil
}
