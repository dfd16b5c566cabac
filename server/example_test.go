package server_test

import (
	"fmt"
	"io"
	"log"
	"net/http"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/server"
)

func Example() {
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	listener, err := server.New(c, server.Config{}).Listen("127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer listener.Close()

	resp, err := http.Get(listener.URL() + "/api/v4/get?path=//tmp/@type")
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	fmt.Println(string(answer), err)
	// Output: {"value":"map_node"} <nil>
}
