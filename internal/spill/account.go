// Package spill keeps the working data of sorts, groupings and joins within the memory budget, by
// counting what they hold and moving the rest to scratch files.
package spill

import (
	"sync"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Space is where working data may live. A nil Budget sets no limit; a nil Scratch allows no files.
type Space struct {
	Budget  *budget.Budget
	Scratch vfs.Scratch
}

// allowance is what an account may hold outside the budget, so that small work never fails, and
// large work always advances, whatever others hold.
const allowance = 256 << 10

// CheckRow refuses a row that is too wide to spill. To write rows out and to merge them back takes
// several in memory at once.
func (s Space) CheckRow(size int64) error {
	const share = 8
	if s.Budget == nil || size <= max(row.BatchBytes, s.Budget.Limit()/share) {
		return nil
	}
	limit := s.Budget.Limit()
	return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
		"A row of %d bytes is too wide to set aside within the memory budget of %d bytes; raise the budget",
		size, limit).With("memory_limit", limit)
}

// Account counts the memory of one holder. It is safe for concurrent use.
type Account struct {
	space Space
	name  string

	mu   sync.Mutex
	held int64
}

// Account returns an empty account for the activity that messages call name.
func (s Space) Account(name string) *Account { return &Account{space: s, name: name} }

// Grow adds n bytes, which may be negative, and reports whether they fitted. A holder that can
// spill is refused at two thirds of the budget, which leaves room for whoever reads its output.
func (a *Account) Grow(n int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.growLocked(n)
}

func (a *Account) growLocked(n int64) bool {
	b, more := a.space.Budget, max(0, a.held+n-allowance)-max(0, a.held-allowance)
	switch {
	case b == nil || more == 0:
	case more < 0:
		b.Release(-more)
	case a.CanSpill() && a.held+n > b.Limit()/3*2, !b.Reserve(more):
		return false
	}
	a.held += n
	return true
}

// Close gives back all that the account holds. The account may be used again.
func (a *Account) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.growLocked(-a.held)
	return nil
}

// CanSpill reports whether there is somewhere to write what does not fit.
func (a *Account) CanSpill() bool { return a.space.Scratch != nil }

// Exceeded returns the error of a holder that was refused and cannot spill.
func (a *Account) Exceeded() error {
	advice := "raise the budget"
	if !a.CanSpill() {
		advice = "an in-memory instance has nowhere to spill: raise the budget, or open the instance on a directory"
	}
	limit := a.space.Budget.Limit()
	return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
		"%s does not fit in the memory budget of %d bytes; %s", a.name, limit, advice).With("memory_limit", limit)
}
