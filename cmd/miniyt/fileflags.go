package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt/internal/base/textfile"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("want one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

func addChoice(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	cmd.Flags().Var(choice{value, allowed}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag was just declared
}

func addCount(cmd *cobra.Command, name, usage string, least int, set func(int)) {
	cmd.Flags().Func(name, usage, func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < least {
			return fmt.Errorf("want a whole number from %d", least)
		}
		set(n)
		return nil
	})
}

// addFileFlags declares the flags that say how to read a file. formatFlag names that of its format.
func addFileFlags(cmd *cobra.Command, o *transfer.FileOptions, formatFlag string) {
	flags := cmd.Flags()
	addChoice(cmd, &o.Format, formatFlag, "format of the file, if its name does not tell", "csv", "tsv", "json", "jsonl", "yson", "parquet", "orc", "avro", "arrow")
	flags.StringVar(&o.Encoding, "encoding", "", "`name` of the encoding, such as windows-1252, unless it is UTF-8 or UTF-16")
	flags.Func("delimiter", "`character` between fields, or tab; by default whichever of , ; | and tab fits", func(value string) error {
		if value == "tab" || value == `\t` {
			value = "\t"
		}
		if len(value) != 1 || value >= "\x80" || strings.ContainsAny(value, "\"\r\n") {
			return fmt.Errorf("want tab, or one ASCII character other than a quote or a line end")
		}
		o.Delimiter = value[0]
		return nil
	})
	flags.BoolVar(&o.NoQuotes, "no-quotes", false, "read double quotes as ordinary characters")
	addCount(cmd, "header-line", "`line` with the names of the columns, counted from 1", 1, func(n int) { o.HeaderLine = n })
	flags.BoolVar(&o.NoHeader, "no-header", false, "the file has no names of columns; call them column1, column2...")
	addCount(cmd, "data-line", "`line` of the first row, to skip what stands between it and the header", 1, func(n int) { o.DataLine = n })
	addCount(cmd, "footer", "leave out the last `count` lines; 0 keeps a row that looks like totals", 0, func(n int) { o.Footer = &n })
	flags.BoolVar(&o.PadRows, "pad-rows", false, "read the missing fields of a short row as null")
	flags.Func("decimal", "decimal `mark`, point or comma, where 1.234 or 1,234 could mean two things", func(value string) error {
		o.Decimal = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}[value]
		if o.Decimal == 0 {
			return fmt.Errorf("want point or comma")
		}
		return nil
	})
	addChoice(cmd, &o.DateOrder, "date-order", "whether 01/02/2024 has the day or the month first", "dmy", "mdy")
	flags.StringArrayVar(&o.Nulls, "null", nil, "`text` that stands for no value; may be repeated")
	flags.Func("type", "`column=type`, such as zip=utf8 or price=decimal(10,2), in place of the inferred type; may be repeated", func(value string) error {
		column, err := parseColumnType(value)
		o.Schema = new(cmp.Or(o.Schema, &schema.Schema{Strict: new(false)}).Append(column))
		return err
	})
	cmd.MarkFlagsMutuallyExclusive("header-line", "no-header")
}

func parseColumnType(text string) (schema.Column, error) {
	at := strings.LastIndexByte(text, '=')
	if at < 1 {
		return schema.Column{}, fmt.Errorf("want column=type")
	}
	name, typeName := text[:at], text[at+1:]
	var d schema.Decimal
	if _, err := fmt.Sscanf(typeName, "decimal(%d,%d)", &d.Precision, &d.Scale); err == nil {
		return schema.Column{Name: name, ComplexType: schema.Optional{Item: d}}, nil
	}
	return schema.Column{Name: name, Type: schema.Type(typeName)}, nil
}

// parseSchema reads a schema in YSON or JSON, given in place or as the name of a file.
func parseSchema(value string) (*schema.Schema, error) {
	if !strings.ContainsAny(value, "[<{") {
		var err error
		if value, err = textfile.Read(value); err != nil {
			return nil, err
		}
	}
	text := []byte(value)
	if json, err := format.Parse(yson.RawValue("<encode_utf8=%false>json")); err != nil {
		return nil, err
	} else if node, err := json.ReadNode(strings.NewReader(value)); err == nil {
		text = node
	}
	s := new(schema.Schema)
	return s, yson.Unmarshal(text, s)
}
