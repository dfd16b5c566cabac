//go:build examples && unix

package main

func Example() {
	main()
	// Output:
	// go: on=3 rain=2 snow=1 sun=1
	// shell: on=3 rain=2 snow=1 sun=1
}
