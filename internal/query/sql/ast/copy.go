package ast

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// File is the file of a COPY, with its options. The zero value of an option leaves it to be found out.
type File struct {
	Name      string
	Format    string
	Delimiter byte
	Header    *bool
	Null      *string // the text that stands for no value
}

// CopyTo writes the rows of Query to File. COPY FROM is an [Insert].
type CopyTo struct {
	Pos
	Effect
	Query *Query
	File  *File
}

func (p *parser) copy(pos Pos) Action {
	if p.sees("(") {
		q := parenthesised(p, p.query)
		p.need("to")
		return &CopyTo{Pos: pos, Effect: WritesFile, Query: q, File: p.file()}
	}
	s := &Insert{Change: Change{Pos: pos, Effect: WritesRows, Table: p.tableName()}}
	if p.sees("(") {
		s.Columns = p.names()
	}
	if p.take("to") {
		return &CopyTo{Pos: pos, Effect: WritesFile, Query: SelectFrom(s.Table, s.Columns), File: p.file()}
	}
	p.need("from")
	s.File = p.file()
	p.files = append(p.files, s.File.Name)
	return s
}

// SelectFrom returns the query that gives some columns of a table, or all for nil.
func SelectFrom(t *Table, columns []Ident) *Query {
	s := &Select{Pos: t.Pos, From: t}
	for _, name := range columns {
		s.Items = append(s.Items, Item{Pos: name.Pos, Expr: &Column{Pos: name.Pos, Name: name}, Text: name.Name})
	}
	if columns == nil {
		s.Items = []Item{{Pos: t.Pos, Star: &Star{Pos: t.Pos}}}
	}
	return &Query{Pos: t.Pos, Body: s}
}

// fileFunctions has the format that each function in FROM reads.
var fileFunctions = map[string]string{
	"read_csv": "csv", "read_csv_auto": "csv", "read_json": "json", "read_json_auto": "json", "read_ndjson": "json",
	"read_parquet": "parquet", "parquet_scan": "parquet", "read_orc": "orc", "read_avro": "avro", "read_arrow": "arrow",
}

// fileFunction parses a call such as read_csv('name', header = false).
func (p *parser) fileFunction() *Table {
	t := &Table{Pos: p.pos(), Reading: &File{Format: fileFunctions[p.next().key]}}
	p.need("(")
	t.File = p.fileName()
	p.files = append(p.files, t.File)
	for p.take(",") {
		p.fileOption(t.Reading)
	}
	p.need(")")
	t.Alias = p.tableAlias()
	return t
}

func (p *parser) fileName() string {
	if next := p.peek(0).value; next.Kind() != row.KindString || next.Bytes() == "" {
		p.want("the name of a file, in single quotes")
	}
	return p.next().value.Bytes()
}

func (p *parser) file() *File {
	f := &File{Name: p.fileName()}
	p.take("with")
	if p.take("(") {
		for more := true; more; more = p.take(",") {
			p.fileOption(f)
		}
		p.need(")")
	}
	for p.peek(0).kind == word {
		p.fileOption(f) // as PostgreSQL's older form has them: CSV HEADER
	}
	return f
}

func (p *parser) fileOption(f *File) {
	takes := func(name string) bool { return p.take(name, "=") || p.take(name, ":=") || p.take(name) }
	switch {
	case p.take("csv"):
		f.Format = "csv"
	case takes("format"):
		f.Format = strings.ToLower(p.nameOrText())
	case takes("header"):
		f.Header = new(p.optionFlag())
	case takes("null"), takes("nullstr"):
		f.Null = new(p.nameOrText())
	case takes("delimiter"), takes("delim"), takes("sep"):
		text := strings.Replace(p.nameOrText(), `\t`, "\t", 1)
		if len(text) != 1 {
			p.failf("a delimiter is one ASCII character")
			return
		}
		f.Delimiter = text[0]
	default:
		p.refuseNext("the option ")
	}
}

// optionFlag parses the value of an option that is on if it has none.
func (p *parser) optionFlag() bool {
	next := p.peek(0)
	if next.value.Kind() == row.KindInt64 {
		return p.next().value.Int64() != 0
	}
	if slices.Contains([]string{"true", "false"}, next.key) {
		return p.next().key == "true"
	}
	return true
}
