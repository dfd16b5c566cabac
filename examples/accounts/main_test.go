//go:build examples

package main

func Example() {
	main()
	// Output:
	// pushed 2, of which 0 were known
	// mint: -100
	// shop: 100
	// restart
	// pushed 3, of which 2 were known
	// farm: 25
	// mill: 5
	// mint: -100
	// shop: 70
}
