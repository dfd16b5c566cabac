// Package codec measures binary YSON against encoding/json.
package codec

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt/yson"
)

// Workloads are the workloads of this package.
var Workloads = []harness.Workload{{Name: "yson/structs", Run: structs}}

const peer = "encoding/json"

type line struct {
	SKU      string  `yson:"sku" json:"sku"`
	Quantity int     `yson:"quantity" json:"quantity"`
	Price    float64 `yson:"price" json:"price"`
}

type order struct {
	ID       int64    `yson:"id" json:"id"`
	Customer string   `yson:"customer" json:"customer"`
	Created  uint64   `yson:"created" json:"created"`
	Paid     bool     `yson:"paid" json:"paid"`
	Note     *string  `yson:"note,omitempty" json:"note,omitempty"`
	Tags     []string `yson:"tags" json:"tags"`
	Lines    []line   `yson:"lines" json:"lines"`
}

func makeOrders(n int) []order {
	orders := make([]order, n)
	for i := range orders {
		o := order{
			ID: int64(i), Customer: fmt.Sprintf("customer-%d@example.com", i%977), Created: 1_700_000_000_000 + uint64(i),
			Paid: i%3 > 0, Tags: []string{"web", "priority"},
		}
		if i%4 == 0 {
			o.Note = new("Leave it at the back door, please")
		}
		for j := range 1 + i%3 {
			o.Lines = append(o.Lines, line{SKU: fmt.Sprintf("SKU-%05d", (i+j)%9973), Quantity: 1 + j, Price: float64(i%10_000) / 100})
		}
		orders[i] = o
	}
	return orders
}

// contender is a codec and what it made of the orders.
type contender struct {
	name      string
	marshal   func(any) ([]byte, error)
	unmarshal func([]byte, any) error
	encoded   [][]byte
}

// prepare encodes the orders, and checks that they come back as they were.
func (c *contender) prepare(b *harness.B, orders []order) {
	for _, want := range orders {
		data, err := c.marshal(want)
		b.Check(err)
		var got order
		b.Check(c.unmarshal(data, &got))
		if !reflect.DeepEqual(got, want) {
			b.Fatalf("%s changed %v to %v", c.name, want, got)
		}
		c.encoded = append(c.encoded, data)
	}
}

func structs(b *harness.B) {
	orders := makeOrders(b.Size(10_000))
	contenders := []*contender{
		{name: harness.Ours, marshal: func(v any) ([]byte, error) { return yson.MarshalFormat(v, yson.FormatBinary) }, unmarshal: yson.Unmarshal},
		{name: peer, marshal: json.Marshal, unmarshal: json.Unmarshal},
	}
	for _, c := range contenders {
		c.prepare(b, orders)
	}
	marshal, unmarshal := b.Compare("yson/marshal", "ns/struct"), b.Compare("yson/unmarshal", "ns/struct")
	unmarshal.Want(peer, 0.5)
	// The contenders take turns, so that a slow spell of the machine falls on both.
	for round := range 21 * len(contenders) {
		c := contenders[round%len(contenders)]
		marshal.Once(c.name, len(orders), func() (err error) {
			for i := 0; err == nil && i < len(orders); i++ {
				_, err = c.marshal(&orders[i])
			}
			return err
		})
		unmarshal.Once(c.name, len(orders), func() (err error) {
			for i := 0; err == nil && i < len(orders); i++ {
				err = c.unmarshal(c.encoded[i], new(order))
			}
			return err
		})
	}
}
