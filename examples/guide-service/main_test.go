//go:build examples

package main

import (
	"context"
	"fmt"
	"log"
	"os"
)

func Example() {
	dir, err := os.MkdirTemp("", "bank")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for range 2 {
		fmt.Println(run(context.Background(), dir))
	}
	// Output:
	// b@example.com has 30
	// receipt: 1 paid 30
	// <nil>
	// a@example.com has an account already
	// b@example.com has an account already
	// b@example.com has 60
	// receipt: 1 paid 30
	// <nil>
}
