//go:build examples

package main

func Example() {
	main()
	// Output:
	// placed_month=2024-01 files: 1
	// placed_month=2024-02 files: 2
	// placed_month=2024-03 files: 1
	// Oslo 4
	// Rome 9.75
	// at first: 1 Oslo 10.50
	// at first: 2 Rome 7.25
}
