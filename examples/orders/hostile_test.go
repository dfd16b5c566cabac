//go:build examples

package main

import "github.com/miniyt/miniyt/internal/fake"

// An example must not count on what only a small cluster does.
func init() { fake.HostileEverywhere(1) }
