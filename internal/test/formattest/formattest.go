// Package formattest passes rows, spelt in text YSON, through the formats of package format.
package formattest

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// Schema returns the schema that a text spells, or nil for none.
func Schema(t testing.TB, text string) (s *schema.Schema) {
	t.Helper()
	if text != "" {
		if err := yson.Unmarshal([]byte(text), &s); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// Encode returns records, whose values are in their stored form, in a format.
func Encode(spec string, s *schema.Schema, records string) ([]byte, error) {
	return write(spec, s, format.NewResponseReader(strings.NewReader(records)))
}

// Decode returns the records that data holds for a table, in text YSON with no quotes or line breaks.
func Decode(spec string, s *schema.Schema, data []byte) (string, error) {
	f, err := format.Parse(yson.RawValue(spec))
	if err != nil {
		return "", err
	}
	r, err := f.NewReader(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	r.BindSchema(s)
	text, err := write("<format=text>yson", nil, &firstRecords{r, maxRecords})
	return strings.NewReplacer(`"`, "", "\n", "", ";}", "}", ";]", "]", ";>", ">").Replace(string(text)), err
}

// maxRecords keeps a fuzzer from spending its time on the many empty rows of a short input.
const maxRecords = 1000

type firstRecords struct {
	row.Source
	left int
}

func (f *firstRecords) Next() (*row.Record, error) {
	if f.left == 0 {
		return nil, io.EOF
	}
	f.left--
	return f.Source.Next()
}

func write(spec string, s *schema.Schema, records row.Source) ([]byte, error) {
	f, err := format.Parse(yson.RawValue(spec))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w, err := f.NewWriter(&out, s)
	if err != nil {
		return nil, err
	}
	if err := w.Copy(records); err != nil {
		return nil, err
	}
	err = w.Close()
	return out.Bytes(), err
}

// Refused fails the test unless err has a phrase.
func Refused(t testing.TB, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got error %v, want one with %q", err, phrase)
	}
}
