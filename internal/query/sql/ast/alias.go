package ast

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// An alias needs no AS, so any word that the parser does not know could pass for one, and the query
// would run with another meaning: "a ASOF JOIN b" as an inner join of a table called asof. This file
// tells an alias from the syntax of other dialects.

// foreignWord is a word that is syntax in another dialect, and not reserved in this one.
type foreignWord struct {
	syntax string // its name in a message, if that is not the word
	role   role
}

type role uint8

const (
	// takesMore is the role of a word that is syntax only with something after it, so that it is an
	// alias where an alias may end.
	takesMore role = iota
	// modifiesJoin is that of a word that is syntax before the keywords of a join too.
	modifiesJoin
	// modifiesTable and modifiesValue are those of words that are syntax all alone.
	modifiesTable
	modifiesValue
)

var foreignWords = map[string]foreignWord{
	"anti":          {"This form of ANTI JOIN", modifiesJoin},
	"semi":          {"This form of SEMI JOIN", modifiesJoin},
	"any":           {"ANY JOIN", modifiesJoin},
	"array":         {"ARRAY", modifiesJoin},
	"asof":          {"This form of ASOF JOIN", modifiesJoin},
	"global":        {"GLOBAL", modifiesJoin},
	"local":         {"LOCAL JOIN", modifiesJoin},
	"paste":         {"PASTE JOIN", modifiesJoin},
	"positional":    {"This form of POSITIONAL JOIN", modifiesJoin},
	"final":         {role: modifiesTable},
	"holdlock":      {role: modifiesTable},
	"nolock":        {role: modifiesTable},
	"export_state":  {role: modifiesValue},
	"at":            {syntax: "AT (a version)"},
	"cluster":       {syntax: "CLUSTER BY"},
	"connect":       {syntax: "CONNECT BY"},
	"distribute":    {syntax: "DISTRIBUTE BY"},
	"indexed":       {syntax: "INDEXED BY"},
	"into":          {syntax: "SELECT INTO"},
	"sort":          {syntax: "SORT BY"},
	"lateral":       {syntax: "This form of LATERAL"},
	"pivot":         {syntax: "This form of PIVOT"},
	"unpivot":       {syntax: "This form of UNPIVOT"},
	"straight_join": {}, "apply": {}, "match_recognize": {},
	"sample": {}, "tablesample": {}, "partition": {}, "prewhere": {}, "settings": {}, "format": {}, "option": {},
	"minus": {}, "collate": {}, "div": {}, "mod": {}, "xor": {}, "match": {}, "regexp": {}, "rlike": {},
	"overlaps": {}, "for": {},
}

// foreignSyntax returns the name of the unsupported syntax that comes next, or "".
func (p *parser) foreignSyntax() string {
	key := p.peek(0).key
	if key == "not" {
		key = p.peek(1).key
	}
	foreign, ok := foreignWords[key]
	if !ok || foreign.syntax != "" {
		return foreign.syntax
	}
	return strings.ToUpper(key)
}

// aliasName parses the alias of a table or of a value, if there is one. A word of the role alone is none.
func (p *parser) aliasName(alone role) Ident {
	if p.take("as") {
		return p.anyName()
	}
	t := p.peek(0)
	if !p.seesName() || p.seesFetch() || p.seesReturning() || t.kind == word && isSign(t.text) {
		return Ident{}
	}
	foreign, ok := foreignWords[t.key]
	if ok && foreign.role == alone {
		p.failf("%s is not supported; if it is an alias, write AS before it", p.foreignSyntax())
	}
	if ok && !endsAlias(p.peek(1), foreign.role) {
		return Ident{}
	}
	return p.anyName()
}

// isSign reports whether a word starts with a sign from outside ASCII, such as × or −.
func isSign(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.Is(unicode.Sm, first) || unicode.Is(unicode.Pd, first)
}

// endsAlias reports whether a token shows that the foreign word before it is a mere name.
func endsAlias(next *token, r role) bool {
	switch next.key {
	case ",", "fetch", "on":
		return true
	case "join", "inner", "left", "right", "full", "cross", "natural", "semi", "anti":
		return r != modifiesJoin
	}
	return endsList(next)
}

// itemAlias parses the alias of a select item whose expression has just been read.
func (p *parser) itemAlias(item *Item) {
	next := p.peek(0)
	if continues(item.Expr, p.tokens[max(0, p.at-1)], next.key) {
		p.failf("%s is not supported here; if it is an alias, write AS before it", strings.ToUpper(next.key))
	}
	item.MaybeSubscript = p.seesBrackets()
	item.Alias = p.aliasName(modifiesValue)
}

// continues reports whether other dialects take a word for a part of the expression e, whose last
// token is given: "d + 1 month", "INTERVAL '1:30' MINUTE_SECOND" and "x::int unsigned".
func continues(e Expr, last token, key string) bool {
	switch e := e.(type) {
	case *Operation:
		if e.Op == "+" || e.Op == "-" {
			if last.kind == literal && isUnitOfTime(key) {
				return true
			}
		}
		return continues(e.Args[len(e.Args)-1], last, key)
	case *Interval:
		return e.Unit == "" && isUnitOfTime(key) || key == "to" || key == "ago"
	case *Cast:
		if last.kind != word {
			return false
		}
		return key == "unsigned" || key == "signed" || key == "varying" || key == "array" ||
			last.key == "interval" && isUnitOfTime(key)
	}
	return false
}

// isUnitOfTime knows the units of other dialects too, and MySQL's pairs such as day_hour.
func isUnitOfTime(key string) bool {
	for unit := range strings.SplitSeq(key, "_") {
		switch strings.TrimSuffix(unit, "s") {
		case "millennium", "millennia", "century", "centurie", "decade", "year", "quarter", "month", "week", "day",
			"hour", "minute", "second", "millisecond", "microsecond", "nanosecond":
		default:
			return false
		}
	}
	return true
}
