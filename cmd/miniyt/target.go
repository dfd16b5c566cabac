package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/store"
)

// target is the instance or cluster that a command works on.
type target struct {
	data, proxy  string
	memoryBudget byteSize
	// create lets a missing data directory be made. A command that only reads takes it for a typo.
	create bool
}

// addFlags declares --data and --proxy, after a prefix such as "from-".
func (t *target) addFlags(cmd *cobra.Command, prefix string, required bool) {
	data, proxy := prefix+"data", prefix+"proxy"
	t.memoryBudget = budget.Default
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&t.data, data, "", "data `directory` to open")
	flags.StringVar(&t.proxy, proxy, "", "`address` of a cluster or of 'miniyt serve'; the token is that of YT_TOKEN or ~/.yt/token")
	_ = cmd.MarkFlagDirname(data) // it fails only for an undeclared flag
	cmd.MarkFlagsMutuallyExclusive(data, proxy)
	cmd.PreRunE = chain(cmd.PreRunE, func(*cobra.Command, []string) error {
		// An empty value is usually a script's unset variable, and must not fall back on memory.
		if flags.Changed(data) && t.data == "" || flags.Changed(proxy) && t.proxy == "" {
			return usagef("--%s or --%s is empty", data, proxy)
		}
		if required && t.data == "" && t.proxy == "" {
			return usagef("say where the data is, with --%s DIRECTORY or --%s ADDRESS", data, proxy)
		}
		return nil
	})
}

func chain(first, second func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	if first == nil {
		return second
	}
	return func(cmd *cobra.Command, args []string) error { return errors.Join(first(cmd, args), second(cmd, args)) }
}

// with runs use on a client. With neither flag that is a new instance in memory.
func (t *target) with(use func(miniyt.Client) error, options ...miniyt.Option) error {
	c, err := t.open(options)
	if err != nil {
		return err
	}
	return errors.Join(use(c), c.Close())
}

func (t *target) open(options []miniyt.Option) (miniyt.Client, error) {
	if t.proxy != "" {
		return miniyt.Dial(t.proxy)
	}
	options = append(options, miniyt.MemoryBudget(int64(t.memoryBudget)))
	if t.data != "" {
		if !t.create && !store.Exists(t.data) {
			return nil, fmt.Errorf("there is no data directory at %s", t.data)
		}
		options = append(options, miniyt.Dir(t.data))
	}
	return miniyt.Open(options...)
}
