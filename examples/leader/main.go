// Command leader elects a leader among three workers, and hands the lead on
// each time the leader steps down. Give it the address of a cluster to run it against that.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const (
	lockPath = ypath.Path("//tmp/election/lock")
	termPath = ypath.Path("//tmp/election/term")
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func connect(args []string) (miniyt.Client, error) {
	if len(args) > 0 {
		return miniyt.Dial(args[0])
	}
	return miniyt.Open()
}

func run(ctx context.Context, args []string, out io.Writer) error {
	c, err := connect(args)
	if err != nil {
		return err
	}
	defer c.Close()

	if _, err := c.CreateNode(ctx, termPath, yt.NodeInt64, &yt.CreateNodeOptions{Recursive: true, IgnoreExisting: true}); err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	for _, name := range []string{"north", "south", "west"} {
		workers.Go(func() error { return serveOneTerm(ctx, c, name, out) })
	}
	return workers.Wait()
}

// serveOneTerm waits to become the leader, does a leader's work and steps down.
func serveOneTerm(ctx context.Context, c yt.Client, name string, out io.Writer) error {
	// The lease pings itself, and ends soon if this process dies. A leader that goes on for long
	// selects on lease.Finished() to learn that it has lost the lead.
	lease, err := miniyt.Elect(ctx, c, lockPath)
	if err != nil {
		return err
	}
	return errors.Join(lead(ctx, c, lease.ID(), name, out), lease.Abort())
}

// lead counts a term. The prerequisite fences the write: a leader that has lost its lease, and does not
// know it yet, gets code 1000 and changes nothing.
func lead(ctx context.Context, c yt.Client, lease yt.TxID, name string, out io.Writer) error {
	var term int64
	if err := c.GetNode(ctx, termPath, &term, nil); err != nil {
		return err
	}
	fence := &yt.PrerequisiteOptions{TransactionIDs: []yt.TxID{lease}}
	if err := c.SetNode(ctx, termPath, term+1, &yt.SetNodeOptions{PrerequisiteOptions: fence}); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "term %d: %s leads\n", term+1, name)
	return err
}
