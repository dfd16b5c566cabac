package miniyt_test

import (
	"context"
	"fmt"
	"log"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
)

func ExampleEnsureTable() {
	type User struct {
		ID   int64  `yson:"id,key"`
		Name string `yson:"name"`
	}
	ctx := context.Background()
	c, _ := miniyt.Open()
	defer c.Close()

	users, err := miniyt.EnsureTable[User](ctx, c, "//home/app/users")
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(users.Put(ctx, User{1, "first"}, User{2, "second"}, User{3, "third"}))
	fmt.Println(users.Get(ctx, 1))
	for user, err := range users.Range(ctx, miniyt.Key{2}, nil) {
		fmt.Println(user, err)
	}
	// Output:
	// <nil>
	// {1 first} true <nil>
	// {2 second} <nil>
	// {3 third} <nil>
}

func ExampleTransact() {
	type Page struct {
		URL   string `yson:"url,key"`
		Views int64  `yson:"views"`
	}
	ctx := context.Background()
	c, _ := miniyt.Open()
	defer c.Close()
	pages, _ := miniyt.EnsureTable[Page](ctx, c, "//home/app/pages")

	err := miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
		page, _, err := pages.In(tx).Get(ctx, "/")
		if err != nil {
			return err
		}
		return pages.In(tx).Put(ctx, Page{"/", page.Views + 1})
	})
	fmt.Println(err)
	fmt.Println(pages.Get(ctx, "/"))
	// Output:
	// <nil>
	// {/ 1} true <nil>
}

func ExampleSelect() {
	type User struct {
		ID   int64  `yson:"id,key"`
		Name string `yson:"name"`
	}
	ctx := context.Background()
	c, _ := miniyt.Open()
	defer c.Close()

	users, err := miniyt.EnsureTable[User](ctx, c, "//home/app/users")
	if err == nil {
		err = users.Put(ctx, User{1, "first"}, User{2, "second"})
	}
	if err != nil {
		log.Fatal(err)
	}
	const query = "* FROM [//home/app/users] WHERE name = {name}"
	for user, err := range miniyt.Select[User](ctx, c, query, miniyt.Named{"name": "second"}) {
		fmt.Println(user, err)
	}
	// Output: {2 second} <nil>
}
