// Package seal closes public interfaces to outside implementations, so that a release can add
// methods to them. Users wrap such an interface by embedding it.
package seal

// Interface is embedded by a sealed interface.
type Interface interface{ sealed() any }

// Mark is embedded by its implementations.
type Mark struct{}

func (Mark) sealed() any { return nil }

// Carrier is a [Mark] that holds a value, which [Carried] finds through any number of wrappers.
type Carrier struct{ value any }

func (c Carrier) sealed() any { return c.value }

// Carry returns a carrier of value.
func Carry(value any) Carrier { return Carrier{value} }

// Carried returns the value of the [Carrier] that i embeds, or nil.
func Carried(i Interface) any { return i.sealed() }
