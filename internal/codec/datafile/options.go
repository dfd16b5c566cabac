package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// Options settle what a file leaves open. The public transfer.FileOptions documents each field.
type Options struct {
	Format     string
	Encoding   string
	Delimiter  byte
	NoQuotes   bool
	HeaderLine int
	NoHeader   bool
	DataLine   int
	Footer     *int
	PadRows    bool
	Decimal    byte
	DateOrder  string
	Nulls      []string
	Schema     *schema.Schema
	Notice     func(message string)
	Progress   func(done, total int64)
}

func (o *Options) validate() error {
	switch {
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return errors.New("the decimal mark is a point or a comma")
	case o.DateOrder != "" && o.DateOrder != "dmy" && o.DateOrder != "mdy":
		return errors.New("the date order is dmy or mdy")
	case o.Delimiter >= 0x80 || strings.IndexByte("\"\r\n", o.Delimiter) >= 0:
		return errors.New("the delimiter is an ASCII character other than a quote or a line end")
	case o.HeaderLine < 0 || o.DataLine < 0 || o.Footer != nil && *o.Footer < 0:
		return errors.New("a line number or count cannot be negative")
	case o.NoHeader && o.HeaderLine > 0:
		return errors.New("a file without a header has no header line")
	case o.Schema != nil:
		_, err := typecheck.ValidateSchema(*o.Schema)
		return err
	}
	return nil
}

// partial is an option that only some formats have.
type partial struct {
	flag    string
	given   bool
	formats []string
	scope   string // those formats in words
}

func (o *Options) partials() []partial {
	delimited, text := []string{CSV, TSV}, []string{CSV, TSV, JSON}
	onlyDelimited := func(flag string, given bool) partial { return partial{flag, given, delimited, "CSV and TSV"} }
	decimal := partial{"--decimal", o.Decimal != 0, delimited, "CSV, TSV and the JSON strings that --type makes numbers"}
	if o.Schema != nil {
		decimal.formats = text
	}
	return []partial{
		onlyDelimited("--delimiter", o.Delimiter != 0),
		onlyDelimited("--no-quotes", o.NoQuotes),
		onlyDelimited("--header-line", o.HeaderLine != 0),
		onlyDelimited("--no-header", o.NoHeader),
		onlyDelimited("--data-line", o.DataLine != 0),
		onlyDelimited("--footer", o.Footer != nil),
		onlyDelimited("--pad-rows", o.PadRows),
		decimal,
		{"--encoding", o.Encoding != "", text, "CSV, TSV and JSON"},
		{"--date-order", o.DateOrder != "", text, "CSV, TSV and JSON"},
		{"--null", len(o.Nulls) > 0, []string{CSV, TSV, JSON, YSON}, "CSV, TSV, JSON and YSON"},
	}
}

// idle describes each given option that none of these formats has.
func (o *Options) idle(formats ...string) (reasons []string) {
	for _, p := range o.partials() {
		if p.given && !slices.ContainsFunc(formats, func(format string) bool { return slices.Contains(p.formats, format) }) {
			reasons = append(reasons, p.flag+" is only for reading "+p.scope)
		}
	}
	return reasons
}

// knownFormat returns the format that the options or the name of a file give, if any.
func (o *Options) knownFormat(name string) string {
	named, _ := FormatOf(name)
	if o.Format == "jsonl" || o.Format == JSONArray {
		return JSON
	}
	return cmp.Or(o.Format, named)
}

// CheckShared refuses an option that can apply to none of the files that are to share it.
func (o *Options) CheckShared(names []string) error {
	var formats []string
	for _, name := range names {
		formats = append(formats, cmp.Or(o.knownFormat(name), CSV)) // which has every option
	}
	if idle := o.idle(formats...); len(idle) > 0 {
		return fmt.Errorf("%s, and the query names no such file", idle[0])
	}
	if len(names) == 0 && (o.Format != "" || o.Schema != nil) {
		return errors.New("--input-format and --type are only for reading files, and the query names none")
	}
	return nil
}
