package tx_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/miniyt/miniyt/tx"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Work that is done under a lease ends with it.
func Example() {
	m := tx.New()
	defer m.Close()

	lease, err := m.Begin(tx.Options{})
	if err != nil {
		log.Fatal(err)
	}
	work, err := m.Begin(tx.Options{Prerequisites: []yt.TxID{lease.ID()}})
	if err != nil {
		log.Fatal(err)
	}
	if err := lease.Abort(); err != nil {
		log.Fatal(err)
	}
	<-work.Finished()
	fmt.Println(errors.Is(work.Commit(), yterrors.CodeNoSuchTransaction))
	// Output: true
}
