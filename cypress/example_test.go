package cypress_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/miniyt/miniyt/cypress"
	"github.com/miniyt/miniyt/tx"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A transaction hides its changes, and holds what it has changed, until it commits.
func Example() {
	tree, err := cypress.New()
	check(err)
	defer tree.Close()
	check(tree.Set("//home/app", map[string]int{"workers": 2}))

	change, err := tree.Begin(tx.Options{})
	check(err)
	defer change.Abort() //nolint:errcheck // After the commit it does nothing.
	check(change.Set("//home/app/workers", 8))

	var workers int
	check(tree.Get("//home/app/workers", &workers))
	err = tree.Set("//home/app/workers", 3)
	fmt.Println(workers, errors.Is(err, yterrors.CodeConcurrentTransactionLockConflict))

	check(change.Commit())
	check(tree.Get("//home/app/workers", &workers))
	fmt.Println(workers)
	// Output:
	// 2 true
	// 8
}

func ExampleView_As() {
	tree, err := cypress.New()
	check(err)
	defer tree.Close()
	_, err = tree.Create("", yt.NodeUser, map[string]any{"name": "robot"})
	check(err)

	err = tree.As("robot").Set("//home/mine", 1)
	fmt.Println(errors.Is(err, yterrors.CodeAuthorizationError))
	// Output: true
}
