//go:build examples

package main

func Example() {
	main()
	// Output:
	// Jan 2024: 55462, 25.5% of all sales
	// Apr 2024: 56146, 25.9% of all sales, +684
	// Jul 2024: 56538, 25.7% of all sales, +392
	// Oct 2024: 56160, 25.4% of all sales, -378
}
