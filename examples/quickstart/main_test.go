package main

func Example() {
	main()
	// Output:
	// region: north
	// the second commit conflicts: true
	// get: {ID:1 Name:first Karma:11}, found: true
	// select: {ID:2 Name:second Karma:30}
	// select: {ID:3 Name:third Karma:20}
}
