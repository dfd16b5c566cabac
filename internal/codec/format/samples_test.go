package format_test

import (
	"fmt"
	"strings"
	"testing"
)

const point = "{name=p;type_v3={type_name=struct;members=[{name=x;type=int64};{name=y;type={type_name=optional;item=string}}]}}"

func TestYSON(t *testing.T) {
	checkBothWays(t,
		sample{"<format=text>yson", "", "<row_index=0>#;{a=1;b=[2u;#]};<key_switch=%true>#", "<\"row_index\"=0;>#;\n{\"a\"=1;\"b\"=[2u;#;];};\n<\"key_switch\"=%true;>#;\n"},
		sample{"yson", "", "{a=-3};{}", "{\x01\x02a=\x02\x05;};{};"},
	)
	checkWrites(t,
		sample{"<format=text>yson", "", "#;<t=1>{}", "#;\n<\"t\"=1;>{};\n"},
		sample{"<format=text;skip_null_values=true>yson", point, "{n=#;p=[1;#]}", "{\"p\"={\"x\"=1;};};\n"},
		sample{"<format=text;complex_type_mode=positional>yson", point, "{p=[1;#]}", "{\"p\"=[1;#;];};\n"},
		sample{"<format=text;time_mode=text>yson", "{name=d;type=date}", "{d=31u}", "{\"d\"=\"1970-02-01\";};\n"},
	)
	checkReads(t,
		sample{"yson", "", "!map expected", "{};#"},
		sample{"yson", "", "!map expected", "[]"},
		sample{"yson", "", "!cannot have attributes", "<a=1>{}"},
		sample{"yson", "", "!Unsupported control attribute", "<a=1>#"},
		sample{"yson", "", "!Too many control attributes", "<table_index=1;row_index=1>#"},
		sample{"yson", "", "!Invalid string value", "<table_index=one>#"},
		sample{"yson", "", "!duplicate key", "{n=2;n=3}"},
	)
}

func TestJSON(t *testing.T) {
	checkBothWays(t,
		sample{"json", "", "{a=-1;b=18446744073709551615u;c=7.;d=1e21;e=#}", `{"a":-1,"b":18446744073709551615,"c":7.0,"d":1e+21,"e":null}` + "\n"},
		sample{"json", "", `{s="\xe9\n\1/\"";"$k"=<u=m>5}`, `{"s":"é\n\u0001/\"","$$k":{"$attributes":{"u":"m"},"$value":5}}` + "\n"},
		sample{"json", "", "<table_index=1>#", `{"$attributes":{"table_index":1},"$value":null}` + "\n"},
		sample{"<encode_utf8=%false>json", "", `{s="€"}`, `{"s":"€"}` + "\n"},
		sample{"<attributes_mode=always>json", "", "{a=1}", `{"$attributes":{},"$value":{"a":{"$attributes":{},"$value":1}}}` + "\n"},
		sample{"<annotate_with_types=%true;stringify=%true>json", "", "{a=2u;b=#}", `{"a":{"$type":"uint64","$value":"2"},"b":null}` + "\n"},
		sample{"<support_infinity=%true>json", "", "{f=%-inf}", `{"f":-inf}` + "\n"},
	)
	checkWrites(t,
		sample{"json", point, "{p=[1;a]};#", `{"p":{"x":1,"y":"a"}}` + "\nnull\n"},
		sample{"<attributes_mode=never>json", "", "{l=[<u=m>5]}", `{"l":[5]}` + "\n"},
		sample{"<string_length_limit=2>json", "", "{s=abc;t=ab}", `{"s":{"$incomplete":true,"$value":"ab"},"t":"ab"}` + "\n"},
		sample{"<stringify_nan_and_infinity=%true>json", "", "{f=%nan;g=1.5}", `{"f":"nan","g":1.5}` + "\n"},
		sample{"<skip_null_values=%true>json", "", "{a=#}", "{}\n"},
		sample{"<support_infinity=%true>json", "", "{f=%nan}", "!NaN"},
		sample{"<encode_utf8=%false>json", "", `{s="\xe9"}`, "!Invalid UTF-8"},
	)
	checkReads(t,
		sample{"json", "", "{a=100.;b=[]};{};{c=5.}", `{ "a" : 1E2, "b":[ ] }{}` + "\r\n" + `{"c":{"$value":5,"$type":"double"}}`},
		sample{"<encode_utf8=%false>json", "", `{s="😀/"}`, `{"s":"\ud83d\ude00\/"}`},
		sample{"<plain=%true>json", "", `{"$value"=1}`, `{"$value":1}`},
	)
	for data, phrase := range map[string]string{
		`"\u20ac"`: "greater than 255", "\"\xe9\"": "Invalid UTF-8", `"\ud83d"`: "surrogate", `"\x41"`: "an escape",
		`"\u00g0"`: "hexadecimal", "\"\n\"": "closing quote", `{"$ref":1}`: `single "$"`, `{"$attributes":{}}`: `without key "$value"`,
		`{"$attributes":1,"$value":1}`: "must be a map", `{"$value":1,"$value":2}`: "Duplicate", `{"$type":"any","$value":1}`: `"any"`,
		`{"$type":"uint64","$value":-1}`: "mismatch", `{"$type":"int64","$value":"x"}`: "Invalid int64", `[1,]`: "a value",
		`{"a":1,}`: "a key", `{"a" 1}`: "a colon", "[1 2]": "offset 8", "01": "literal", "1.": "literal", "inf": "literal",
		"18446744073709551616": "out-of-range", `1,"v":2`: `duplicate key "v"`,
	} {
		checkReads(t, sample{"json", "", "!" + phrase, `{"v":` + data + "}"})
	}
}

func TestDSV(t *testing.T) {
	checkBothWays(t,
		sample{"dsv", "", `{"x=y"="p=q\t\n\0\\";e=""};{}`, `x\=y=p=q\t\n\0\\` + "\te=\n\n"},
		sample{"<line_prefix=true>dsv", "", "{a=b};{}", "true\ta=b\ntrue\n"},
		sample{`<field_separator=",";record_separator=";";key_value_separator=":";escaping_symbol="^">dsv`, "", `{a="1,;^";b="\\"}`, `a:1^,^;^^,b:\;`},
		sample{"<enable_escaping=%false>dsv", "", `{a="\\n"}`, `a=\n` + "\n"},
	)
	checkWrites(t,
		sample{"dsv", "", "<row_index=1>#;{n=#;a=-4;b=5u;c=10.;d=%true;e=1.5}", "a=-4\tb=5\tc=10.\td=true\te=1.5\n"},
		sample{"<enable_table_index=%true>dsv", "", "{a=1};<table_index=2>#;{}", "a=1\t@table_index=0\n@table_index=2\n"},
		sample{"<skip_unsupported_types=%true>dsv", "", "{a=[];b=1}", "\tb=1\n"},
		sample{"dsv", "", "{a={}}", "!not supported"},
	)
	checkReads(t,
		sample{"dsv", "", `{n="10";q="a=b"};{last=line}`, "n=10\tjunk\tq=a=b\nlast=line"},
		sample{"dsv", "", `!Duplicate column "a"`, "a=1\tb=1\na=1\ta=2\n"},
		sample{"dsv", "", "!Incomplete escape", `a=\`},
		sample{"dsv", "", `!Unescaped \0`, "a=\x00\n"},
		sample{"<line_prefix=tskv>dsv", "", "!line prefix", "a=1\n"},
	)
}

func TestSchemafulDSV(t *testing.T) {
	spec := func(options string) string { return "<columns=[a;b];" + options + ">schemaful_dsv" }
	checkBothWays(t,
		sample{spec(""), "", `{a="x\ty";b=""}`, `x\ty` + "\t\n"},
		sample{spec("missing_value_mode=print_sentinel;missing_value_sentinel=NA"), "", "{a=x;b=#}", "x\tNA\n"},
		sample{spec("enable_table_index=%true"), "", "{a=p;b=q};<table_index=1>#;{a=r;b=s}", "0\tp\tq\n1\tr\ts\n"},
	)
	checkWrites(t,
		sample{spec("enable_column_names_header=%true"), "", "{b=7u;c=[];a=%true}", "a\tb\ntrue\t7\n"},
		sample{spec("enable_column_names_header=%true"), "", "", "a\tb\n"},
		sample{spec("missing_value_mode=skip_row"), "", "{a=1};{a=2;b=3}", "2\t3\n"},
		sample{spec(""), "", "{a=1;b=#}", `!Column "b" is in schema but missing`},
	)
	checkReads(t,
		sample{spec(""), "", "!expected 2 fields but found 1", "x\n"},
		sample{spec(""), "", "!Too many fields", "x\ty\tz\n"},
		sample{spec(""), "", "!not finished", "x\ty"},
		sample{spec("enable_column_names_header=%true"), "", "!must not be specified", "a\tb\n"},
	)
}

func TestYAMR(t *testing.T) {
	const lenval, one = "\x01\x00\x00\x00k\x01\x00\x00\x00v", "\x01\x00\x00\x00\x00\x00\x00\x00"
	checkBothWays(t,
		sample{"<enable_table_index=%true>yamr", "", `<table_index=1>#;{key=k;value="a\tb"}`, "1\nk\ta\tb\n"},
		sample{`<has_subkey=%true;key=a;subkey=b;value=c;fs=",";rs=";">yamr`, "", `{a=x;b="";c="y,z"}`, "x,,y,z;"},
		sample{"<enable_escaping=%true>yamr", "", `{key="\t";value="\t\n"}`, `\t` + "\t\t" + `\n` + "\n"},
		sample{
			"<lenval=%true;enable_table_index=%true>yamr", "", "<table_index=2>#;<row_index=1>#;<key_switch=%true>#;{key=k;value=v}",
			"\xff\xff\xff\xff\x02\x00\x00\x00\xfc\xff\xff\xff" + one + "\xfe\xff\xff\xff" + lenval,
		},
		sample{"<lenval=%true;enable_eom=%true>yamr", "", "{key=k;value=v}", lenval + "\xfb\xff\xff\xff" + one},
		sample{"<key_column_names=[a;b];subkey_column_names=[c];has_subkey=%true>yamred_dsv", "", `{a=x;b=y;c="z z";d=p;e="\t"}`, "x y\tz z\td=p\te=\\t\n"},
	)
	checkWrites(t,
		sample{"<has_subkey=%true>yamr", "", "<table_index=1>#;{value=v;other=[];key=k}", "k\t\tv\n"},
		sample{"yamr", "", "{key=k}", `!Missing column "value"`},
		sample{"yamr", "", "{key=1;value=v}", "!Wrong type"},
		sample{"yamr", "", "<key_switch=%true>#", "!text YAMR"},
		sample{"<key_column_names=[a]>yamred_dsv", "", "{b=2;a=1;c=#}", "1\tb=2\n"},
		sample{"<key_column_names=[a]>yamred_dsv", "", "{b=2}", `!"a" is missing`},
	)
	checkReads(t,
		sample{"<has_subkey=%true>yamr", "", `{key=k;subkey=s;value=""}`, "k\ts\n"},
		sample{"yamr", "", "!table switch", "word\n"},
		sample{"<lenval=%true>yamr", "", "!Premature end", lenval[:7]},
		sample{"<lenval=%true;enable_eom=%true>yamr", "", "!Missing EOM", lenval},
		sample{"<lenval=%true;enable_eom=%true>yamr", "", "!Row count mismatch", "\xfb\xff\xff\xff" + one},
		sample{"<key_column_names=[a;b]>yamred_dsv", "", "!number of key fields", "x\t\n"},
		sample{"<key_column_names=[a]>yamred_dsv", "", "!Duplicate column", "x\ta=1\n"},
	)
}

func TestWebJSON(t *testing.T) {
	document := func(rows string, shown, met bool, names string) string {
		return fmt.Sprintf(`{"rows":[%s],"incomplete_columns":"%t","incomplete_all_column_names":"%t","all_column_names":[%s]}`, rows, shown, met, names)
	}
	yql := func(cell, columnType string) string {
		return strings.TrimSuffix(document(`{"p":[`+cell+`]}`, false, false, `"p"`), "}") +
			`,"yql_type_registry":[["NullType"],["DataType","Int64"],["DataType","Uint64"],["DataType","Double"],` +
			`["DataType","Boolean"],["DataType","String"],["DataType","Yson"],["DataType","Yson"]` + columnType + "]}"
	}
	checkWrites(t,
		sample{"web_json", "", "", document("", false, false, "")},
		sample{"web_json", "", `<row_index=0>#;{b=[1.5];a=#;"$x"=1}`, document(`{"b":[{"$type":"double","$value":"1.5"}],"a":null}`, false, false, `"a","b"`)},
		sample{"<field_weight_limit=2>web_json", "", "{s=abc;t=[1]}", document(
			`{"s":{"$incomplete":true,"$type":"string","$value":"ab"},"t":{"$incomplete":true,"$type":"any","$value":""}}`, false, false, `"s","t"`)},
		sample{"<max_selected_column_count=1;max_all_column_names_count=2>web_json", "", "{c=#;b=#};{a=#;c=#}", document(`{"c":null},{"c":null}`, true, true, `"b","c"`)},
		sample{"<column_names=[b]>web_json", "", "{a=#;b=#}", document(`{"b":null}`, true, false, `"a","b"`)},
		sample{"<value_format=yql>web_json", "", `{p="\xff"}`, yql(`{"b64":true,"val":"/w=="},"5"`, "")},
		sample{"<value_format=yql>web_json", "{name=p;type=any}", "{p=%true}", yql(`[{"val":{"$type":"boolean","$value":"true"}}],"8"`, `,["OptionalType",["DataType","Yson"]]`)},
		sample{"<value_format=yql;string_weight_limit=3>web_json", point, `{p=[4;"éé"]}`, yql(`["4",[{"inc":true,"val":"é"}]],"8"`,
			`,["StructType",[["x",["DataType","Int64"]],["y",["OptionalType",["DataType","String"]]]]]`)},
		sample{"<value_format=yql;field_weight_limit=12>web_json", "{name=p;type_v3={type_name=list;item={type_name=variant;elements=[{type=bool}]}}}", "{p=[[0;%true];[0;%true]]}",
			yql(`{"val":[["0",true]],"inc":true},"8"`, `,["ListType",["VariantType",["TupleType",[["DataType","Boolean"]]]]]`)},
	)
	checkReads(t, sample{"web_json", "", "!Unsupported input format", ""})
}

func field(name, wireType string, children ...string) string {
	if children == nil {
		return fmt.Sprintf("{name=%q;wire_type=%s}", name, wireType)
	}
	return fmt.Sprintf("{name=%q;wire_type=%s;children=[%s]}", name, wireType, strings.Join(children, ";"))
}

func optional(name, item string) string { return field(name, "variant8", field("", "nothing"), item) }

func skiffOf(fields ...string) string {
	return "<table_skiff_schemas=[" + field("", "tuple", fields...) + "]>skiff"
}

func TestSkiff(t *testing.T) {
	const start, five = "\x00\x00", "\x05\x00\x00\x00\x00\x00\x00\x00"
	typed := func(typeV3 string) string { return "{name=p;type_v3=" + typeV3 + "}" }
	text, x := field("", "string32"), field("x", "int8")
	checkBothWays(t,
		sample{skiffOf(field("a", "int16"), optional("b", text), field("c", "boolean")), "", "{a=-2;b=#;c=%true};{a=1;b=z;c=%false}",
			start + "\xfe\xff\x00\x01" + start + "\x01\x00\x01\x01\x00\x00\x00z\x00"},
		sample{skiffOf(field("$sparse_columns", "repeated_variant16", x, field("y", "uint64")), field("$other_columns", "yson32")), "", "{y=5u;z=#}",
			start + "\x01\x00" + five + "\xff\xff\x08\x00\x00\x00{\x01\x02z=#;}"},
		sample{skiffOf(field("p", "tuple", x)), point, "{p=[3;#]}", start + "\x03"},
		sample{skiffOf(field("p", "repeated_variant8", field("", "tuple", x, x))), typed("{type_name=dict;key=int8;value=int64}"), "{p=[[1;2]]}", start + "\x00\x01\x02\xff"},
		sample{skiffOf(field("p", "variant16", text, x)), typed("{type_name=variant;elements=[{type=utf8};{type=int8}]}"), "{p=[1;7]}", start + "\x01\x00\x07"},
		sample{skiffOf(optional("p", optional("", x))), typed("{type_name=optional;item={type_name=optional;item=int8}}"), "{p=#};{p=[#]};{p=[7]}",
			start + "\x00" + start + "\x01\x00" + start + "\x01\x01\x07"},
		sample{skiffOf(field("p", "int32")), typed("{type_name=decimal;precision=6;scale=2}"), `{p="\x80\x00\x04\xd2"}`, start + "\xd2\x04\x00\x00"},
		sample{skiffOf(field("p", "uint128")), typed("uuid"), `{p="0123456789abcdef"}`, start + "fedcba9876543210"},
	)
	index := func(name string) string { return optional(name, field("", "int64")) }
	checkWrites(t,
		sample{skiffOf(field("$key_switch", "boolean"), index("$row_index"), index("$range_index")), "", "<range_index=5>#;<row_index=5>#;{};<key_switch=%true>#;{};<row_index=5>#;{}",
			start + "\x00\x01" + five + "\x01" + five + start + "\x01\x00\x00" + start + "\x00\x01" + five + "\x00"},
		sample{skiffOf(field("$remaining_row_bytes", "int32"), x, field("skipped", "nothing")), "", "{x=1;skipped=2}", start + "\x01\x00\x00\x00\x01"},
		sample{skiffOf(field("p", "tuple", optional("new", x), optional("y", text)), optional("q", field("", "tuple", x))), point, "{p=[3]}", start + "\x00\x00\x00"},
		sample{`<table_skiff_schemas=["$t";"$t"];skiff_schema_registry={t=` + field("", "tuple", x) + "}>skiff", "", "<table_index=1>#;{x=1}", "\x01\x00\x01"},
		sample{skiffOf(index("$row_index")), "", "{}", "!did not return it"},
		sample{skiffOf(x), "", "{x=1;y=2}", "!not described by Skiff schema"},
		sample{skiffOf(x), "", "<table_index=1>#;{x=1}", "!Table #1 is not described"},
		sample{skiffOf(x), "", "{x=128}", "!out of range"},
		sample{skiffOf(x), "", "{}", `!expected "int64", actual table type "null"`},
		sample{skiffOf(x), "{name=x;type=string}", "", "!Cannot match"},
	)
	checkReads(t,
		sample{skiffOf(x), "", "!Unknown table index", "\x01\x00\x01"},
		sample{skiffOf(field("a", "int64")), "", "!Premature end", start + "\x01"},
		sample{skiffOf(optional("a", x)), "", "!bad variant8 tag 2", start + "\x02"},
		sample{skiffOf(x, field("$other_columns", "yson32")), "", "!Duplicate column", start + "\x01\x05\x00\x00\x00{x=1}"},
		sample{skiffOf(field("p", "tuple", optional("y", text))), point, `!"x" is missing`, start + "\x00"},
	)
}
