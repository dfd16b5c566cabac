package yaml

import (
	"bytes"
	"math"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

func (o *options) AppendNode(dst []byte, node yson.RawValue) ([]byte, error) {
	root, err := o.tree(yson.NewReaderFromBytes(node))
	if err != nil {
		return dst, err
	}
	out := bytes.NewBuffer(dst)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(root); err != nil {
		return dst, err
	}
	err = encoder.Close()
	return out.Bytes(), err
}

// tree reads one node.
func (o *options) tree(in *yson.Reader) (*yaml.Node, error) {
	event, err := in.Next(false)
	switch {
	case err != nil:
		return nil, err
	case event == yson.EventBeginList:
		return o.collection(in, yaml.SequenceNode, in.NextListItem)
	case event == yson.EventBeginMap:
		return o.collection(in, yaml.MappingNode, in.NextKey)
	case event != yson.EventBeginAttrs:
		return o.scalar(row.Literal(in))
	}
	attrs, err := o.collection(in, yaml.MappingNode, in.NextKey)
	if err != nil {
		return nil, err
	}
	value, err := o.tree(in)
	return &yaml.Node{Kind: yaml.SequenceNode, Tag: tagAttrs, Content: []*yaml.Node{attrs, value}}, err
}

// collection reads the rest of a list, a map or a set of attributes.
func (o *options) collection(in *yson.Reader, kind yaml.Kind, next func() (bool, error)) (*yaml.Node, error) {
	n := &yaml.Node{Kind: kind}
	for {
		more, err := next()
		if err != nil {
			return nil, err
		}
		if !more {
			_, err = in.Next(false) // the closing bracket
			return n, err
		}
		if kind == yaml.MappingNode {
			key, err := text(in.String())
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, key)
		}
		item, err := o.tree(in)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, item)
	}
}

func (o *options) scalar(v row.Value) (*yaml.Node, error) {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: row.Text(v)}
	switch v.Kind() {
	case row.KindString:
		return text(v.Bytes())
	case row.KindNull:
		n.Value = "null"
	case row.KindDouble:
		n.Value = doubleText(v.Double())
	case row.KindUint64:
		if o.WriteUintTag {
			n.Tag = tagUint
		}
	}
	return n, nil
}

func text(s string) (*yaml.Node, error) {
	if !utf8.ValidString(s) {
		return nil, format.Unrepresentable("YAML cannot hold the string %.64q, which is not UTF-8", s)
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	// Only double quotes keep every kind of line break, and the spaces around it.
	if resolve(s) != tagString || strings.ContainsAny(s, "\n\u0085\u2028\u2029") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n, nil
}

func doubleText(v float64) string {
	switch {
	case math.IsNaN(v):
		return ".nan"
	case math.IsInf(v, 1):
		return ".inf"
	case math.IsInf(v, -1):
		return "-.inf"
	case row.LooksIntegral(v):
		return row.Text(row.Double(v)) + "."
	}
	return row.Text(row.Double(v))
}
