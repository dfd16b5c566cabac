package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/miniyt/miniyt/internal/codec/field"
)

// Parquet has no type for a duration. Arrow's writers store a plain integer, and keep its unit in a
// copy of their own schema in the footer: a Message in FlatBuffers. These are the slots that lead to it.
const (
	messageHeader                          = 2
	schemaFields                           = 1
	fieldTypeTag, fieldType, fieldChildren = 2, 3, 5
	durationTag, durationUnit              = 18, 0
)

var arrowUnits = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// flatTable is a table of FlatBuffers. Its methods panic on damage, so the caller needs a guard.
type flatTable struct {
	data []byte
	at   int
}

func (t flatTable) int16(at int) int { return int(binary.LittleEndian.Uint16(t.data[at:])) }
func (t flatTable) int32(at int) int { return int(int32(binary.LittleEndian.Uint32(t.data[at:]))) }

// follow returns what the offset at a position points to.
func (t flatTable) follow(at int) flatTable { return flatTable{t.data, at + t.int32(at)} }

// slot returns the position of a member, or 0 if it is left out.
func (t flatTable) slot(i int) int {
	index := t.at - t.int32(t.at)
	entry := 4 + 2*i
	if entry >= t.int16(index) || t.int16(index+entry) == 0 {
		return 0
	}
	return t.at + t.int16(index+entry)
}

// arrowLeaves collects the unit of each leaf of an Arrow schema, which is 0 unless it is a duration.
type arrowLeaves struct {
	units []time.Duration
	most  int
}

// walk visits the vector of fields in a slot, and reports whether it has any.
func (a *arrowLeaves) walk(parent flatTable, slot, depth int) bool {
	if parent.slot(slot) == 0 || depth > 2*field.MaxDepth {
		return false
	}
	vector := parent.follow(parent.slot(slot))
	count := vector.int32(vector.at)
	for i := 0; i < count && len(a.units) <= a.most; i++ {
		member := vector.follow(vector.at + 4 + 4*i)
		if !a.walk(member, fieldChildren, depth+1) {
			a.units = append(a.units, unitOf(member))
		}
	}
	return count > 0
}

func unitOf(member flatTable) time.Duration {
	tag := member.slot(fieldTypeTag)
	if tag == 0 || member.data[tag] != durationTag {
		return 0
	}
	duration := member.follow(member.slot(fieldType))
	unit := duration.slot(durationUnit)
	if unit == 0 {
		return time.Millisecond
	}
	return arrowUnits[duration.int16(unit)]
}

// durationUnits returns the unit of each leaf that Arrow wrote as a duration, and 0 for the others.
// It returns nil if the footer has no Arrow schema of that many leaves.
func (f *footer) durationUnits(leaves int) []time.Duration {
	data, err := base64.StdEncoding.DecodeString(f.metadata("ARROW:schema"))
	if err != nil || len(data) < 8 {
		return nil
	}
	// A length comes first, and since Arrow 0.15 a marker before that.
	start := 4
	if string(data[:4]) == "\xff\xff\xff\xff" {
		start = 8
	}
	message := flatTable{data: data}.follow(start)
	found := arrowLeaves{most: leaves}
	found.walk(message.follow(message.slot(messageHeader)), schemaFields, 0)
	if len(found.units) != leaves {
		return nil
	}
	return found.units
}
