package yt_test

import (
	"context"
	"fmt"
	"log"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func ExampleTx() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	path := ypath.Path("//home/app")
	tx, err := c.BeginTx(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := tx.CreateNode(ctx, path, yt.NodeMap, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.NodeExists(ctx, path, nil))
	if err := tx.Commit(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.NodeExists(ctx, path, nil))
	// Output:
	// false <nil>
	// true <nil>
}
