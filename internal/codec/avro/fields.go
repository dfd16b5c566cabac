package avro

import (
	"errors"

	"github.com/twmb/avro"

	"github.com/miniyt/miniyt/internal/codec/field"
)

// ParseFields returns the columns of a file whose schema has this text.
func ParseFields(text string) ([]field.Field, error) {
	parsed, err := avro.Parse(text)
	if err != nil {
		return nil, err
	}
	p := schemaParser{named: map[string]*avro.SchemaNode{}}
	root := p.parse(parsed.Root(), field.Field{}, 0)
	if root.Type != field.Struct {
		return nil, errors.New("the Avro schema is not that of a record")
	}
	return root.Parts, nil
}
