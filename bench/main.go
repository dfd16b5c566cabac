// Command bench measures miniyt beside its peers in one run, and prints each ratio.
package main

import "github.com/miniyt/miniyt/bench/harness"

func main() {
	harness.Main()
}
