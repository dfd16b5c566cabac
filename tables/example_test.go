package tables_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/miniyt/miniyt/tables"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

type Stock struct {
	Item  string `yson:"item,key"`
	Count int64  `yson:"count"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx, s := context.Background(), tables.New()
	defer s.Close()
	stock, err := s.Create(schema.MustInfer(Stock{}))
	check(err)
	check(s.Update(ctx, func(tx *tables.Tx) error {
		return tx.Put(stock, Stock{"nut", 8}, Stock{"bolt", 5}, Stock{"pin", 1})
	}))
	check(s.Update(ctx, func(tx *tables.Tx) error {
		var nuts Stock
		if _, err := tx.Get(stock, map[string]any{"item": "nut"}, &nuts); err != nil {
			return err
		}
		nuts.Count--
		return errors.Join(tx.Put(stock, nuts), tx.Delete(stock, map[string]any{"item": "pin"}))
	}))
	check(s.Update(ctx, func(tx *tables.Tx) error {
		for item, err := range tables.Rows[Stock](ctx, tx, stock) {
			check(err)
			fmt.Println(item.Item, item.Count)
		}
		return nil
	}))
	// Output:
	// bolt 5
	// nut 7
}

func ExampleStore_Update_conflict() {
	ctx, s := context.Background(), tables.New()
	defer s.Close()
	stock, err := s.Create(schema.MustInfer(Stock{}))
	check(err)
	err = s.Update(ctx, func(slow *tables.Tx) error {
		check(s.Update(ctx, func(quick *tables.Tx) error { return quick.Put(stock, Stock{"nut", 1}) }))
		return slow.Put(stock, Stock{"nut", 2})
	})
	fmt.Println(errors.Is(err, yterrors.CodeTransactionLockConflict))
	// Output: true
}
