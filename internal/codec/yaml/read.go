package yaml

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/structured"
	"github.com/miniyt/miniyt/yt/yson"
)

// maxSize bounds the input, of which the library builds a tree some hundred times as large.
const maxSize = 2 << 20

func (*options) ReadNode(in io.Reader) (yson.RawValue, error) {
	text, err := io.ReadAll(io.LimitReader(in, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxSize {
		return nil, errs.Generic("YAML input is longer than %d bytes; send it as JSON or YSON", maxSize)
	}
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	c := converter{out: yson.NewWriterFormat(nil, yson.FormatBinary)}
	if err := c.node(root, 0); err != nil {
		return nil, err
	}
	if err := c.out.Finish(); err != nil {
		return nil, err
	}
	node := c.out.Buffer()
	if err := structured.Check(node); err != nil {
		return nil, err
	}
	return node, yson.Valid(node)
}

func parse(text []byte) (*yaml.Node, error) {
	var document, next yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	if err := documents.Decode(&document); err == io.EOF {
		return nil, errs.Generic("The input has no YAML document")
	} else if err != nil {
		return nil, err
	}
	if err := documents.Decode(&next); err == nil {
		return nil, errs.Generic("The input has more than one YAML document")
	} else if err != io.EOF {
		return nil, err
	}
	return document.Content[0], nil
}

// converter writes a tree as YSON. Aliases can make that far larger than the tree, or endless.
type converter struct {
	out    *yson.Writer
	values int
}

func errAt(n *yaml.Node, format string, args ...any) error {
	return errs.Generic("Line %d: %s", n.Line, fmt.Sprintf(format, args...))
}

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (c *converter) node(n *yaml.Node, depth int) error {
	c.values++
	switch n = target(n); {
	case depth > yson.MaxDepth:
		return errAt(n, "values are nested over %d deep", yson.MaxDepth)
	case c.values > structured.MaxValues:
		return structured.ErrTooManyValues()
	case len(c.out.Buffer()) > structured.MaxSize:
		return structured.ErrTooLong()
	case n.Tag == tagAttrs:
		return c.attributed(n, depth)
	case n.Kind == yaml.ScalarNode:
		return c.scalar(n)
	case n.Kind == yaml.MappingNode:
		c.out.BeginMap()
		defer c.out.EndMap()
		return c.entries(n, depth)
	}
	c.out.BeginList()
	defer c.out.EndList()
	for _, item := range n.Content {
		if err := c.node(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) entries(n *yaml.Node, depth int) error {
	for i := 0; i < len(n.Content); i += 2 {
		key := target(n.Content[i])
		if key.Kind != yaml.ScalarNode {
			return errAt(key, "a key must be a scalar")
		}
		c.out.MapKeyString(key.Value)
		if err := c.node(n.Content[i+1], depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) attributed(n *yaml.Node, depth int) error {
	if n.Kind != yaml.SequenceNode || len(n.Content) != 2 || target(n.Content[0]).Kind != yaml.MappingNode || target(n.Content[1]).Tag == tagAttrs {
		return errAt(n, "%s must be a sequence of a mapping and a value without attributes", tagAttrs)
	}
	c.out.BeginAttrs()
	if err := c.entries(target(n.Content[0]), depth); err != nil {
		return err
	}
	c.out.EndAttrs()
	return c.node(n.Content[1], depth)
}

func (c *converter) scalar(n *yaml.Node) error {
	tag := n.Tag
	if n.Style == 0 {
		tag = resolve(n.Value)
	}
	switch tag {
	case tagNull:
		c.out.Entity()
	case tagBool:
		if resolve(n.Value) != tagBool {
			return errAt(n, "value %.64q is not a boolean", n.Value)
		}
		c.out.Bool(strings.EqualFold(n.Value, "true"))
	case tagInt, tagUint:
		return c.integer(n, tag == tagInt)
	case tagFloat:
		return c.double(n)
	default:
		c.out.String(n.Value)
	}
	return nil
}

// integer writes an int64 if that may be and fits, and else a uint64.
func (c *converter) integer(n *yaml.Node, signed bool) error {
	digits, base := n.Value, 10
	if resolve(digits) == tagUint {
		base = 0 // by its prefix
	}
	if v, err := strconv.ParseInt(digits, base, 64); err == nil && signed {
		c.out.Int64(v)
		return nil
	}
	v, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), base, 64)
	if err != nil {
		return errAt(n, "value %.64q is not an integer or does not fit into 64 bits", n.Value)
	}
	c.out.Uint64(v)
	return nil
}

// specialDoubles brings .inf and .nan to Go's spelling.
var specialDoubles = strings.NewReplacer(".inf", "inf", ".nan", "nan")

func (c *converter) double(n *yaml.Node) error {
	v, err := strconv.ParseFloat(specialDoubles.Replace(strings.ToLower(n.Value)), 64)
	if tag := resolve(n.Value); err != nil || tag != tagFloat && tag != tagInt {
		return errAt(n, "value %.64q is not a number or does not fit into a double", n.Value)
	}
	c.out.Float64(v)
	return nil
}
