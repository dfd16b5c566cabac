package command

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// Kind is the type of a command's input or output, spelt as /api/v4 lists it.
type Kind string

// The kinds of input and output.
const (
	Null       Kind = "null"
	Structured Kind = "structured"
	Tabular    Kind = "tabular"
	Binary     Kind = "binary"
)

// Version is a version of the API. Here it only selects names; package httpwire spells its answers.
type Version int

// The versions that are served.
const (
	V3 Version = 3
	V4 Version = 4
	// RPC is the protocol of that name, for the commands that HTTP lacks.
	RPC Version = -1
)

// Info describes a command.
type Info struct {
	Name    string   // in v4, or in the only version that has the command
	V3Name  string   // if it differs
	Aliases []string // further names, in every version that has the command
	Only    Version  // if the other version lacks the command

	Input    Kind // Null if unset
	Output   Kind // follows from the result type
	Volatile bool
	Heavy    bool
	Streams  bool   // its rows are those of a whole table, and not a rowset that is held in memory
	Extra    bool   // a real cluster lacks it
	Unwrap   string // the only key of the v4 answer, if v3 answers its bare value

	// NoEffect lists the parameters that are accepted and have no meaning in one process. All others
	// are honoured.
	NoEffect []string

	typ    reflect.Type
	groups map[reflect.Type][]int // where each embedded pointer to shared options lies
}

// defaulter is implemented by a command with a parameter whose default on the wire is not zero.
type defaulter interface{ setDefaults() }

// New returns a command of this kind with the wire's defaults, to decode parameters into.
func (i *Info) New() Command {
	cmd := reflect.New(i.typ).Interface().(Command)
	if d, ok := cmd.(defaulter); ok {
		d.setDefaults()
	}
	return cmd
}

// Names returns the names of the command in an API version, the main one first, or none.
func (i *Info) Names(v Version) []string {
	if i.Only != 0 && i.Only != v {
		return nil
	}
	name := i.Name
	if v == V3 {
		name = cmp.Or(i.V3Name, name)
	}
	return append([]string{name}, i.Aliases...)
}

type versionedName struct {
	version Version
	name    string
}

// The table is filled during package initialisation, and only read afterwards.
var (
	byType = map[reflect.Type]*Info{}
	byName = map[versionedName]*Info{}
)

// declare adds the command C to the table.
func declare[C any, P interface {
	*C
	Command
}](info Info) {
	info.typ = reflect.TypeFor[C]()
	info.groups = findGroups(info.typ, nil, map[reflect.Type][]int{})
	info.Input = cmp.Or(info.Input, Null)
	switch P(new(C)).Answer().(type) {
	case *Rows:
		info.Output = Tabular
	case *Bytes:
		info.Output = Binary
	default:
		info.Output = Structured
	}
	byType[reflect.TypeFor[P]()] = &info
	for _, v := range []Version{V3, V4, RPC} {
		for _, name := range info.Names(v) {
			byName[versionedName{v, name}] = &info
		}
	}
}

// InfoOf describes cmd.
func InfoOf(cmd Command) *Info { return byType[reflect.TypeOf(cmd)] }

// Find returns the command that has this name in an API version, or nil.
func Find(v Version, name string) *Info { return byName[versionedName{v, name}] }

// All returns every command, by name.
func All() []*Info {
	return slices.SortedFunc(maps.Values(byType), func(a, b *Info) int { return cmp.Compare(a.Name, b.Name) })
}
