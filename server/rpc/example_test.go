package rpc_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/server/rpc"
)

func ExampleListen() {
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	proxy, err := rpc.Listen(server.New(c, server.Config{}), "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer proxy.Close()
	fmt.Println(strings.HasPrefix(proxy.Addr(), "127.0.0.1:"))
	// Output: true
}
