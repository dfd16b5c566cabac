// Accounts is a service that keeps balances in a sorted table, and applies the transfers of a queue
// exactly once: a transfer and the consumer's offset change in one transaction.
//
// It runs twice over one directory. The first run stops half way, and its client pushes the same
// transfers again; no transfer is lost or repeated.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Account is a row of the sorted table.
type Account struct {
	Name    string `yson:"name,key"`
	Balance int64  `yson:"balance"`
}

// Transfer is a row of the queue. It has no key, so its table is ordered.
type Transfer struct {
	From   string `yson:"from"`
	To     string `yson:"to"`
	Amount int64  `yson:"amount"`
}

const (
	consumerPath = ypath.Path("//home/bank/consumer")
	producerPath = ypath.Path("//home/bank/producer")
	partition    = 0
)

type bank struct {
	client    miniyt.Client
	accounts  *miniyt.Table[Account]
	transfers *miniyt.Table[Transfer]
}

func main() {
	if err := demonstrate(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func demonstrate(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "accounts")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	transfers := []any{Transfer{"mint", "shop", 100}, Transfer{"shop", "farm", 30}, Transfer{"farm", "mill", 5}}
	if err := serve(ctx, dir, transfers[:2], 1); err != nil {
		return err
	}
	fmt.Println("restart")
	return serve(ctx, dir, transfers, 2)
}

// serve is one life of the service: it takes transfers, applies so many, and prints the balances.
func serve(ctx context.Context, dir string, transfers []any, count int) (err error) {
	c, err := miniyt.Open(miniyt.Dir(dir))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	b := &bank{client: c}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	if err := b.push(ctx, transfers); err != nil {
		return err
	}
	// A real service would range until ctx ends. The loop sleeps while the queue is empty.
	for message, err := range b.transfers.Consume(ctx, consumerPath, partition) {
		if err == nil {
			err = b.apply(ctx, message)
		}
		if err != nil {
			return err
		}
		count--
		if count == 0 {
			break
		}
	}
	return b.print(ctx)
}

// prepare is safe at every start.
func (b *bank) prepare(ctx context.Context) (err error) {
	if b.accounts, err = miniyt.EnsureTable[Account](ctx, b.client, "//home/bank/accounts"); err != nil {
		return err
	}
	if b.transfers, err = miniyt.EnsureTable[Transfer](ctx, b.client, "//home/bank/transfers"); err != nil {
		return err
	}
	for path, typ := range map[ypath.Path]yt.NodeType{consumerPath: yt.NodeQueueConsumer, producerPath: yt.NodeQueueProducer} {
		if _, err := b.client.CreateNode(ctx, path, typ, &yt.CreateNodeOptions{IgnoreExisting: true}); err != nil {
			return err
		}
	}
	// With these two, the queue drops the transfers that have been applied.
	if err := b.client.SetNode(ctx, b.transfers.Path().Attr("auto_trim_config"), map[string]any{"enable": true}, nil); err != nil {
		return err
	}
	return b.client.RegisterQueueConsumer(ctx, b.transfers.Path(), consumerPath, &yt.RegisterQueueConsumerOptions{Vital: true})
}

// push numbers the transfers from 0, so the queue takes only those that it has not seen.
func (b *bank) push(ctx context.Context, transfers []any) error {
	const sessionID = "till"
	session, err := b.client.CreateQueueProducerSession(ctx, producerPath, b.transfers.Path(), sessionID, nil)
	if err != nil {
		return err
	}
	pushed, err := b.client.PushQueueProducer(ctx, producerPath, b.transfers.Path(), sessionID, session.Epoch, transfers,
		&yt.PushQueueProducerOptions{SequenceNumber: new(int64(0))})
	if err == nil {
		fmt.Printf("pushed %d, of which %d were known\n", len(transfers), pushed.SkippedRowCount)
	}
	return err
}

func (b *bank) apply(ctx context.Context, message miniyt.Message[Transfer]) error {
	// A transaction does not read its own writes, so each account is read and written once.
	changes := map[string]int64{}
	changes[message.Value.From] -= message.Value.Amount
	changes[message.Value.To] += message.Value.Amount
	return miniyt.Transact(ctx, b.client, func(tx yt.TabletTx) error {
		accounts := b.accounts.In(tx)
		for name, change := range changes {
			account, _, err := accounts.Get(ctx, name)
			if err != nil {
				return err
			}
			if err := accounts.Put(ctx, Account{name, account.Balance + change}); err != nil {
				return err
			}
		}
		// The old offset makes this fail if another copy of the service has applied the transfer.
		return tx.AdvanceQueueConsumer(ctx, consumerPath, b.transfers.Path(), partition, message.Offset+1,
			&yt.AdvanceQueueConsumerOptions{OldOffset: &message.Offset})
	})
}

func (b *bank) print(ctx context.Context) error {
	for account, err := range b.accounts.All(ctx) {
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d\n", account.Name, account.Balance)
	}
	return nil
}
