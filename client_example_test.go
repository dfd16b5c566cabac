package miniyt_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func Example() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	app := ypath.Path("//home/app")
	if err := c.SetNode(ctx, app.Child("workers"), 4, &yt.SetNodeOptions{Recursive: true}); err != nil {
		log.Fatal(err)
	}
	var n int
	err = c.GetNode(ctx, app.Child("workers"), &n, nil)
	fmt.Println(n, err)
	err = c.GetNode(ctx, app.Child("absent"), &n, nil)
	fmt.Println(errors.Is(err, yterrors.CodeResolveError))
	// Output:
	// 4 <nil>
	// true
}

func ExampleClient_fork() {
	ctx := context.Background()
	c, _ := miniyt.Open()
	defer c.Close()

	fork, err := c.Fork()
	if err != nil {
		log.Fatal(err)
	}
	defer fork.Close()
	path := ypath.Path("//tmp/draft")
	if err := fork.SetNode(ctx, path, "only in the fork", nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(fork.NodeExists(ctx, path, nil))
	fmt.Println(c.NodeExists(ctx, path, nil))
	// Output:
	// true <nil>
	// false <nil>
}
