package dynamic

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// BalancerConfig is a table's @tablet_balancer_config. Zero means upstream's default.
type BalancerConfig struct {
	MinTabletSize      int64 `yson:"min_tablet_size"`
	DesiredTabletSize  int64 `yson:"desired_tablet_size"`
	MaxTabletSize      int64 `yson:"max_tablet_size"`
	DesiredTabletCount int64 `yson:"desired_tablet_count"`
	MinTabletCount     int   `yson:"min_tablet_count"`
}

// Validate refuses sizes that are out of order.
func (c BalancerConfig) Validate() error {
	if min(c.MinTabletSize, c.DesiredTabletSize, c.MaxTabletSize, c.DesiredTabletCount, int64(c.MinTabletCount)) < 0 {
		return errs.Generic("The sizes and counts of tablets cannot be negative")
	}
	var below int64
	for _, size := range []int64{c.MinTabletSize, c.DesiredTabletSize, c.MaxTabletSize} {
		if size != 0 && size <= below {
			return errs.Generic(`"min_tablet_size", "desired_tablet_size" and "max_tablet_size" must increase`)
		}
		below = max(below, size)
	}
	return nil
}

// sizes returns the bounds for the tablets of a table of total bytes.
func (c BalancerConfig) sizes(total int64) (least, desired, most int64) {
	switch {
	case c.DesiredTabletCount > 0:
		desired = max(total/c.DesiredTabletCount, 1)
		return desired * 10 / 19, desired, desired * 19 / 10
	case 0 <= c.MinTabletSize && c.MinTabletSize < c.DesiredTabletSize && c.DesiredTabletSize < c.MaxTabletSize:
		return c.MinTabletSize, c.DesiredTabletSize, c.MaxTabletSize
	default:
		return 128 << 20, 10 << 30, 20 << 30
	}
}

// Action is a finished step of the balancer, kept for a client that polls its state.
type Action struct {
	Tablets    []guid.GUID     `yson:"tablets"`
	Expiration store.Timestamp `yson:"expiration"`
}

const actionLifetime = time.Minute

var actions = store.NewCollection[guid.GUID, Action]("dynamic.actions", guid.GUID.Compare)

// Actions yields the kept actions that have not expired, oldest first.
func Actions(r store.Reader, now time.Time) iter.Seq2[guid.GUID, Action] {
	return func(yield func(guid.GUID, Action) bool) {
		for id, a := range actions.All(r) {
			if a.Expiration >= store.TimestampAt(now) && !yield(id, a) {
				return
			}
		}
	}
}

// regrouping turns a range of tablets into count of them.
type regrouping struct{ first, end, count int }

// Balance joins the undersized tablets of a sorted table and splits the oversized ones, leaving the
// unmounted ones alone. If keep is set, it returns the id of an [Action] for each step.
func (t *Table) Balance(txn *store.Txn, config BalancerConfig, keep bool) ([]guid.GUID, error) {
	if t.Replicated {
		return nil, yterrors.Errorf(yterrors.CodeTableMustNotBeReplicated, `Invalid type of %s: expected "table", got "replicated_table"`, t.Path)
	}
	if err := t.RequireSorted(); err != nil {
		return nil, err
	}
	for id, a := range actions.All(txn) {
		if a.Expiration < store.TimestampAt(txn.Now()) {
			actions.Delete(txn, id)
		}
	}
	v, next, ids := t.View(txn), t.edit(txn), []guid.GUID(nil)
	for _, step := range slices.Backward(v.planBalance(config)) {
		old := t.Tablets[step.first]
		action := Action{Expiration: store.TimestampAt(txn.Now().Add(actionLifetime))}
		pivots, err := v.slice(step.first, step.end, step.count)
		if err != nil {
			return nil, err
		}
		for i := step.first; i < step.end; i++ {
			if t.Tablets[i].State == yt.TabletMounted {
				v.seal(txn, next, i)
			}
		}
		fresh := next.replace(txn, step.first, step.end, pivots)
		for i := range fresh {
			fresh[i].State, fresh[i].Cell, fresh[i].Flushed = old.State, old.Cell, txn.Timestamp()
			fresh[i].Mounted = txn.Timestamp()
			action.Tablets = append(action.Tablets, fresh[i].ID)
		}
		if keep {
			ids = append(ids, txn.NewID(TypeAction))
			actions.Put(txn, ids[len(ids)-1], action)
		}
	}
	return ids, nil
}

func (v *View) planBalance(config BalancerConfig) (steps []regrouping) {
	sizes, total := make([]int64, len(v.Tablets)), int64(0)
	for i := range sizes {
		sizes[i] = v.Stats(i).Bytes
		total += sizes[i]
	}
	least, desired, most := config.sizes(total)
	count, fewest := len(sizes), cmp.Or(config.MinTabletCount, 1)
	for first, free := 0, 0; first < len(sizes); {
		state, size, end := v.Tablets[first].State, sizes[first], first+1
		if (state != yt.TabletMounted && state != yt.TabletFrozen) || (size >= least && size <= most) {
			first = end
			continue
		}
		joins := func(i int) bool { return size < least && count > fewest && v.Tablets[i].State == state }
		for ; end < len(sizes) && joins(end); end, count = end+1, count-1 {
			size += sizes[end]
		}
		for ; first > free && joins(first-1); first, count = first-1, count-1 {
			size += sizes[first-1]
		}
		parts := min(int(max((size+desired/2)/desired, 1)), maxTabletCount-count+1)
		if end-first > 1 || parts > 1 {
			steps, count, free = append(steps, regrouping{first, end, parts}), count+parts-1, end
		}
		first = end
	}
	return steps
}
