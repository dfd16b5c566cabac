// Package seal closes public interfaces to outside implementations, so that a release can add
// methods to them. Users wrap such an interface by embedding it.
package seal

// Interface is embedded by a sealed interface.
type Interface interface{ sealed() }

// Mark is embedded by its implementations.
type Mark struct{}

func (Mark) sealed() {}
