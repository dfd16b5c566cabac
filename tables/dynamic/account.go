package dynamic

import (
	"sync"

	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	// writeAllowance is what the writes of all open transactions may take before they draw on the instance's
	// budget. A query that spills takes the whole of that, and must not make an ordinary write fail.
	writeAllowance = 32 << 20
	// chargeStep is how much a batch writes between charges, so that a small one takes no lock.
	chargeStep = 32 << 10
)

// account is the memory that the writes of one transaction have reserved.
type account struct {
	manager *Manager

	mu              sync.Mutex // guards the fields below; no other lock of this package is taken under it
	allowed, budget int64      // from the manager's allowance, and from its memory
	closed          bool
}

func (a *account) open(m *Manager) { a.manager, a.closed = m, false }

// charge reserves n more bytes, or fails with code 1200.
func (a *account) charge(n int64) error {
	m := a.manager
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.closed: // the transaction has ended, as its writer is about to learn
		return nil
	case m.allowance.Reserve(n):
		a.allowed += n
	case m.memory.Reserve(n):
		a.budget += n
	default:
		return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
			"The writes of the transaction do not fit in the memory budget of %d bytes: commit fewer rows at a time",
			m.memory.Limit()).With("transaction_size", a.allowed+a.budget+n)
	}
	return nil
}

// refund gives back up to n bytes.
func (a *account) refund(n int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refundLocked(n)
}

func (a *account) refundLocked(n int64) {
	budget := min(n, a.budget)
	allowed := min(n-budget, a.allowed)
	if budget+allowed == 0 {
		return
	}
	a.budget -= budget
	a.allowed -= allowed
	a.manager.memory.Release(budget)
	a.manager.allowance.Release(allowed)
}

// large reports whether the account draws on the instance's budget.
func (a *account) large() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.budget > 0
}

// close gives everything back. It may be called again.
func (a *account) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	a.refundLocked(a.allowed + a.budget)
}

// grow is called before b copies about n bytes. A batch with no account is a table's own rows, and is not charged.
func (b *Batch) grow(n int64) error {
	b.uncharged += n
	if b.uncharged < chargeStep {
		return nil
	}
	return b.settle()
}

// settle charges what is left.
func (b *Batch) settle() error {
	n := b.uncharged
	b.uncharged = 0
	if b.account == nil || n == 0 {
		return nil
	}
	if err := b.account.charge(n); err != nil {
		return err
	}
	b.charged += n
	return nil
}
