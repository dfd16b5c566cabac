//go:build examples

package main

func Example() {
	main()
	// Output:
	// January 2024: 120.50
	// February 2024: 55.25
}
