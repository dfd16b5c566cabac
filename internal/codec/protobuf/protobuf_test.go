package protobuf

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/miniyt/miniyt/internal/test/formattest"
)

func spec(columns string) string {
	return `<enumerations={E={low=-1; high=2}}; tables=[{columns=[` + columns + `]}]>protobuf`
}

func described(messages string) string {
	return fmt.Sprintf(`<type_names=[Row]; file_descriptor_set_text=%q>protobuf`, "file {"+messages+"}")
}

func framed(message string) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(message))), message...)
}

const (
	richSchema = `<strict=%false>[{name=l; type_v3={type_name=list; item=int8}};
		{name=m; type_v3={type_name=optional; item={type_name=dict; key=utf8; value={type_name=struct; members=[
			{name=unsent; type={type_name=optional; item=int8}};
			{name=v; type={type_name=variant; members=[{name=n; type=uint32}; {name=e; type=string}]}}]}}}};
		{name=point; type_v3={type_name=optional; item={type_name=struct; members=[{name=x; type=int8}]}}}]`
	richColumns = `{name=l; field_number=1; proto_type=sint32; repeated=%true; packed=%true};
		{name=m; field_number=2; repeated=%true; type={proto_type=structured_message; fields=[{name=key; field_number=1; proto_type=string};
			{name=value; field_number=2; proto_type=structured_message; fields=[{name=v; proto_type=oneof; fields=[
				{name=e; field_number=7; proto_type=enum_string; enumeration_name=E}; {name=n; field_number=8; proto_type=fixed32}]}]}]}};
		{name=inner; field_number=3; proto_type=embedded_message; fields=[{name=a; field_number=1; proto_type=any};
			{name=rest; field_number=2; proto_type=other_columns}]}`
	richRows = `{l=[-1;2];m=[[k;[#;[1;low]]];[j;[#;[0;5u]]]];a={b=1};point=[4];free=x};<key_switch=%true>#;<row_index=9>#;{l=[]};`

	flagged = `enum_type { name: "E" value { name: "high" number: 2 } }
		message_type { name: "Inner" field { name: "raw" number: 1 type: TYPE_BYTES options { [NYT.flags]: ANY [NYT.column_name]: "a" } } }
		message_type { name: "Row" oneof_decl { name: "choice" }
			field { name: "inner" number: 1 type: TYPE_MESSAGE type_name: ".Inner" options { [NYT.flags]: EMBEDDED } }
			field { name: "label" number: 2 type: TYPE_ENUM type_name: ".E" oneof_index: 0 }
			field { name: "number" number: 3 type: TYPE_ENUM type_name: ".E" options { [NYT.flags]: ENUM_INT } }
			field { name: "bytes" number: 4 type: TYPE_MESSAGE type_name: ".Row" } }`
)

func TestRowsComeBack(t *testing.T) {
	s := formattest.Schema(t, richSchema)
	data, err := formattest.Encode(spec(richColumns), s, richRows)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := formattest.Decode(spec(richColumns), s, data); got != richRows || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWire(t *testing.T) {
	for _, c := range []struct{ spec, schema, row, message string }{
		{spec(`{name=n; field_number=1; proto_type=int32}`), "", `{n=-1};`, "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"},
		{spec(`{name=n; field_number=16; proto_type=float}`), "", `{n=1.5};`, "\x85\x01\x00\x00\xc0\x3f"},
		{spec(`{name=n; field_number=1; proto_type=enum_string; enumeration_name=E}`), `[{name=n; type=int32}]`, `{n=2};`, "\x08\x02"},
		{spec(`{name=l; field_number=1; proto_type=int64; repeated=%true}`), richSchema, `{l=[1;2]};`, "\x08\x01\x08\x02"},
		{described(flagged), "", `{a=#;label=high;number=2;bytes=b};`, "\x10\x02\x18\x02\x22\x01b\x0a\x00"},
	} {
		s := formattest.Schema(t, c.schema)
		if got, err := formattest.Encode(c.spec, s, c.row); string(got) != string(framed(c.message)) || err != nil {
			t.Errorf("%s is written as %q, %v", c.row, got, err)
		}
		if got, err := formattest.Decode(c.spec, s, framed(c.message)); got != strings.Replace(c.row, "a=#;", "", 1) || err != nil {
			t.Errorf("%s is read as %s, %v", c.row, got, err)
		}
	}
}

func TestBinaryDescriptors(t *testing.T) {
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{{
		MessageType: []*descriptorpb.DescriptorProto{{Field: []*descriptorpb.FieldDescriptorProto{
			{Name: new("n"), Number: new(int32(1)), Type: descriptorpb.FieldDescriptorProto_TYPE_SINT64.Enum()},
		}}},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	spec := fmt.Sprintf("<file_indices=[0]; message_indices=[0]; file_descriptor_set=\x01%c%s>protobuf", 2*len(set), set)
	if got, err := formattest.Decode(spec, nil, framed("\x08\x03")); got != "{n=-2};" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUnknownLabelsCanBeSkipped(t *testing.T) {
	const column = `{name=e; field_number=1; proto_type=enum_string; enumeration_name=E; enum_writing_mode=skip_unknown_values}`
	if got, err := formattest.Encode(spec(column), nil, `{e=middle}`); string(got) != string(framed("")) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	const number, label = `{name=n; field_number=1; proto_type=int32}`, `{name=e; field_number=1; proto_type=enum_string; enumeration_name=E}`
	const list = `{name=free; field_number=1; proto_type=int32; repeated=%true}`
	s := formattest.Schema(t, richSchema)
	for _, c := range []struct{ spec, rows, phrase string }{
		{"protobuf", "", "Exactly one of"},
		{spec(number + ";" + label), "", `repeated "field_number" 1`},
		{spec(`{name=n; field_number=1; proto_type=int128}`), "", "int128"},
		{spec(`{name=n; field_number=1; proto_type=string; repeated=%true; packed=%true}`), "", "packed"},
		{spec(`{name=l; field_number=1; proto_type=int32}`), "", "mismatch at l"},
		{spec(number), `{n=2147483648}`, "out of the range"},
		{spec(number), `{n=x}`, "storage type"},
		{spec(number), `<table_index=1>#; {}`, "does not have table with index 1"},
		{spec(label), `{e=middle}`, "Invalid value for enum"},
		{spec(list), `{free=[1]}`, "schematized column"},
		{described(`message_type { name: "Other" }`), "", `"Row" not found`},
		{described(`message_type { name: "Row" options { [NYT.default_field_flags]: SERIALIZATION_YT }
			field { name: "next" number: 1 type: TYPE_MESSAGE type_name: ".Row" } }`), "", "Cyclic"},
	} {
		_, err := formattest.Encode(c.spec, s, c.rows)
		formattest.Refused(t, err, c.phrase)
	}
	for _, c := range []struct{ column, message, phrase string }{
		{number, "\x10\x01", "Unexpected field number 2"},
		{number, "\x08\x01\x08\x02", "several entries"},
		{number, "\x0a\x00", "wire type"},
		{number, "\x08", "Malformed"},
		{label, "\x08\x05", "Invalid value for enum"},
		{list, "\x08\x05", "schematized column"},
		{number + `; {name=o; field_number=2; proto_type=other_columns}`, "\x08\x01\x12\x05{n=1}", "Duplicate column"},
	} {
		_, err := formattest.Decode(spec(c.column), s, framed(c.message))
		formattest.Refused(t, err, c.phrase)
	}
}

func TestMessagesThatDoubleAreRefused(t *testing.T) {
	messages, name := "options { [NYT.file_default_field_flags]: SERIALIZATION_YT }", "Row"
	for range 40 {
		messages += fmt.Sprintf(`message_type { name: "%[1]s" field { name: "a" number: 1 type: TYPE_MESSAGE type_name: ".%[1]sx" }
			field { name: "b" number: 2 type: TYPE_MESSAGE type_name: ".%[1]sx" } }`, name)
		name += "x"
	}
	_, err := formattest.Encode(described(messages+`message_type { name: "`+name+`" }`), nil, "")
	formattest.Refused(t, err, "at most 100000 fields")
}

func FuzzRead(f *testing.F) {
	s := formattest.Schema(f, richSchema)
	data, _ := formattest.Encode(spec(richColumns), s, richRows)
	f.Add(spec(richColumns), data)
	f.Add(described(flagged), framed("\x10\x02\x0a\x03\x0a\x01#"))
	f.Fuzz(func(_ *testing.T, spec string, data []byte) {
		// Any error will do, but no crash.
		_, _ = formattest.Decode(spec, s, data)
		_, _ = formattest.Encode(spec, s, richRows)
	})
}
