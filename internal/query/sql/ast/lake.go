package ast

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Storage is the clauses of CREATE TABLE that only a table of the catalog has.
type Storage struct {
	Pos
	Format     string // of USING, in lower case
	Partitions []Partition
	Properties map[string]string
}

// Partition is an item of PARTITIONED BY: a column, or a function of one, as in bucket(16, id).
type Partition struct {
	Column    Ident
	Function  string
	Parameter int64
}

// CallProcedure is CALL.
type CallProcedure struct {
	Pos
	Effect
	Call *Call
}

// Database is CREATE DATABASE or DROP DATABASE.
type Database struct {
	Pos
	Effect
	Name Ident
	// Lenient is IF NOT EXISTS or IF EXISTS.
	Drop, Lenient bool
}

func (p *parser) seesStorage() bool {
	return p.sees("using") || p.sees("partitioned", "by") || p.sees("tblproperties")
}

// storage returns nil if no such clause comes next.
func (p *parser) storage() (s *Storage) {
	if p.seesStorage() {
		s = &Storage{Pos: p.pos()}
	}
	for p.seesStorage() {
		switch {
		case s.Format == "" && p.take("using"):
			s.Format = strings.ToLower(p.nameOrText())
		case s.Partitions == nil && p.take("partitioned", "by"):
			s.Partitions = parenthesised(p, func() []Partition { return separated(p, ",", p.partition) })
		case s.Properties == nil && p.take("tblproperties"):
			s.Properties = parenthesised(p, p.properties)
		default:
			p.failf("%s is given twice", strings.ToUpper(p.peek(0).key))
		}
	}
	p.refuseAny("CREATE TABLE ... ", "with", "without", "strict", "partition", "engine",
		"location", "options", "comment", "clustered", "stored")
	return s
}

func (p *parser) partition() (part Partition) {
	if p.peek(1).key != "(" {
		return Partition{Column: p.name()}
	}
	part.Function = strings.ToLower(p.anyName().Name)
	p.need("(")
	if p.peek(0).value.Kind() == row.KindInt64 {
		part.Parameter = p.next().value.Int64()
		p.need(",")
	}
	part.Column = p.name()
	p.need(")")
	return part
}

func (p *parser) properties() map[string]string {
	properties := map[string]string{}
	for more := true; more; more = p.take(",") {
		key := p.nameOrText()
		p.need("=")
		if _, given := properties[key]; given {
			p.failf("the property %.64q is given twice", key)
		}
		if p.peek(0).value.Kind() == row.KindInt64 {
			properties[key] = row.Text(p.next().value)
		} else {
			properties[key] = p.nameOrText()
		}
	}
	return properties
}

// callProcedure takes Spark's "system." before the name.
func (p *parser) callProcedure(pos Pos) *CallProcedure {
	p.take("system", ".")
	c := &Call{Pos: p.pos(), Name: strings.ToLower(p.anyName().Name)}
	p.need("(")
	for more := !p.sees(")"); more; more = p.take(",") {
		p.argument(c)
	}
	p.need(")")
	return &CallProcedure{Pos: pos, Effect: WritesNodes, Call: c}
}

func (p *parser) database(pos Pos, drop bool) *Database {
	s := &Database{Pos: pos, Effect: WritesNodes, Drop: drop}
	if drop {
		s.Lenient = p.take("if", "exists")
	} else {
		s.Lenient = p.take("if", "not", "exists")
	}
	s.Name = p.name()
	p.refuseAny("DATABASE ... ", "cascade", "location", "comment", "with")
	return s
}
