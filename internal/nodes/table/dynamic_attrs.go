package table

import (
	"iter"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/queue"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

type tableAttribute = tree.Attribute[static.Table]

// dynamicGetter computes an attribute of a dynamic table. Nil is absent.
type dynamicGetter func(*tree.Session, *dynamic.View) any

func init() {
	tablets := func(s *tree.Session) iter.Seq2[guid.GUID, guid.GUID] { return dynamic.TabletOwners(s.Reader()) }
	actions := func(s *tree.Session) iter.Seq2[guid.GUID, dynamic.Action] {
		return dynamic.Actions(s.Reader(), s.Now())
	}
	tree.RegisterMap("tablets", tree.MapByID(tablets, findTablet, dynamic.TypeTablet))
	tree.RegisterMap("tablet_actions", tree.MapByID(actions, findTabletAction, dynamic.TypeAction))
}

func findTablet(s *tree.Session, id guid.GUID) *tree.Virtual {
	t, index, found := dynamic.FindTablet(s.Reader(), id)
	if !found {
		return nil
	}
	attributes := describeTablet(new(t.View(s.Reader())), index, seesPivots(s, t))
	attributes["table_id"], attributes["table_path"], attributes["owner_path"] = t.ID, t.Path, t.Path
	return &tree.Virtual{ID: id, Type: "tablet", Attributes: attributes}
}

// seesPivots reports whether the user may see the pivot keys of a table, which may be the keys of rows.
func seesPivots(s *tree.Session, t *dynamic.Table) bool {
	node, found := s.NodeByID(t.ID)
	return found && s.Authorize(node, tree.Read) == nil && seesKey(s, node, t.Schema())
}

func findTabletAction(s *tree.Session, id guid.GUID) *tree.Virtual {
	for kept, action := range dynamic.Actions(s.Reader(), s.Now()) {
		if kept == id {
			return &tree.Virtual{ID: id, Type: "tablet_action", Attributes: map[string]any{
				"kind": "reshard", "state": "completed", "tablet_ids": action.Tablets,
			}}
		}
	}
	return nil
}

func describeTablet(v *dynamic.View, index int, withPivot bool) map[string]any {
	tablet, stats := v.Tablets[index], v.Stats(index)
	d := map[string]any{
		"index": index, "tablet_id": tablet.ID, "state": tablet.State, "statistics": describeStats(stats, 1),
	}
	if !tablet.Cell.IsZero() {
		d["cell_id"] = tablet.Cell
	}
	if !v.Sorted() {
		d["trimmed_row_count"], d["flushed_row_count"] = stats.Trimmed, stats.Flushed
	} else if withPivot {
		d["pivot_key"] = tablet.PivotKey()
	}
	return d
}

func describeStats(stats dynamic.TabletStats, tablets int) map[string]any {
	chunks := min(stats.Rows, int64(tablets))
	return map[string]any{
		"unmerged_row_count": stats.Rows, "uncompressed_data_size": stats.Bytes, "compressed_data_size": stats.Bytes,
		"memory_size": stats.Bytes, "chunk_count": chunks, "tablet_count": tablets,
		"disk_space": stats.Bytes, "store_count": chunks, "overlapping_store_count": min(chunks, 1), "partition_count": tablets,
		"preload_pending_store_count": 0, "preload_failed_store_count": 0,
	}
}

func tabletsByState(_ *tree.Session, v *dynamic.View) any {
	counts := map[string]int{}
	for _, state := range []string{
		yt.TabletMounted, yt.TabletFrozen, yt.TabletUnmounted, "mounting", "frozen_mounting", "unmounting", "freezing", "unfreezing",
	} {
		counts[state] = 0
	}
	for _, tablet := range v.Tablets {
		counts[tablet.State]++
	}
	return counts
}

func tabletsByMemoryMode(s *tree.Session, v *dynamic.View) map[string]int {
	counts, mode := map[string]int{"none": 0, "compressed": 0, "uncompressed": 0}, "none"
	node, _ := s.NodeByID(v.ID)
	_, _ = s.DecodeAttribute(node, "in_memory_mode", &mode) // it is checked when it is set
	counts[mode] = len(v.Tablets)
	return counts
}

func totalStats(v *dynamic.View) (total dynamic.TabletStats) {
	for i := range v.Tablets {
		stats := v.Stats(i)
		total.Rows += stats.Rows
		total.Bytes += stats.Bytes
	}
	return total
}

func eachTablet[T any](v *dynamic.View, describe func(int) T) []T {
	list := make([]T, len(v.Tablets))
	for i := range list {
		list[i] = describe(i)
	}
	return list
}

// dynamicGetters returns what a dynamic table computes, in place of a static one's attribute if there is one.
func dynamicGetters() map[string]dynamicGetter {
	size := func(_ *tree.Session, v *dynamic.View) any { return totalStats(v).Bytes }
	return map[string]dynamicGetter{
		"row_count":       func(*tree.Session, *dynamic.View) any { return nil },
		"chunk_row_count": func(_ *tree.Session, v *dynamic.View) any { return v.FlushedRows() },
		"chunk_count":     func(_ *tree.Session, v *dynamic.View) any { return v.ChunkCount() },
		"data_weight":     size, "uncompressed_data_size": size, "compressed_data_size": size,

		"tablet_count":          func(_ *tree.Session, v *dynamic.View) any { return len(v.Tablets) },
		"tablet_state":          func(_ *tree.Session, v *dynamic.View) any { return v.State() },
		"expected_tablet_state": func(_ *tree.Session, v *dynamic.View) any { return v.ExpectedState() },
		"tablet_statistics": func(s *tree.Session, v *dynamic.View) any {
			statistics := describeStats(totalStats(v), len(v.Tablets))
			statistics["tablet_count_per_memory_mode"] = tabletsByMemoryMode(s, v)
			return statistics
		},
		"tablet_error_count":  tabletErrorCount,
		"preload_state":       func(*tree.Session, *dynamic.View) any { return "complete" },
		"retained_timestamp":  func(_ *tree.Session, v *dynamic.View) any { return uint64(v.Retained()) },
		"unflushed_timestamp": func(_ *tree.Session, v *dynamic.View) any { return uint64(v.Unflushed()) },
		"upstream_replica_id": func(_ *tree.Session, v *dynamic.View) any { return v.Upstream },
		"replicas":            describeReplicas,
		"secondary_indices":   describeIndexes,
		"index_to":            describeIndexed,

		"tablet_count_by_state": tabletsByState,
		"backup_state":          backupState, "tablet_backup_state": backupState, "backup_checkpoint_timestamp": backupCheckpoint,
		"queue_status": queueStatus, "queue_partitions": queuePartitions,
		"queue_consumer_status": consumerStatus, "queue_consumer_partitions": consumerPartitions,

		"tablets": func(s *tree.Session, v *dynamic.View) any {
			withPivots := seesPivots(s, v.Table)
			return eachTablet(v, func(i int) map[string]any { return describeTablet(v, i, withPivots) })
		},
		"pivot_keys": func(s *tree.Session, v *dynamic.View) any {
			if !v.Sorted() || !seesPivots(s, v.Table) {
				return nil
			}
			return eachTablet(v, func(i int) []row.Value { return v.Tablets[i].PivotKey() })
		},
	}
}

func tabletErrorCount(s *tree.Session, v *dynamic.View) any {
	if serviceOf(s).CompactionError(v.ID) != nil {
		return 1
	}
	return 0
}

// withDynamicAttributes adds the attributes of dynamic tables to those of static ones.
func withDynamicAttributes(all []tableAttribute) []tableAttribute {
	opaque := []string{
		"tablets", "pivot_keys", "tablet_statistics", "replicas",
		"queue_status", "queue_partitions", "queue_consumer_status", "queue_consumer_partitions",
	}
	for name, get := range dynamicGetters() {
		i := slices.IndexFunc(all, func(a tableAttribute) bool { return a.Name == name })
		if i < 0 {
			i = len(all)
			all = append(all, tableAttribute{Name: name, Opaque: slices.Contains(opaque, name)})
		}
		ofStatic := all[i].Get
		all[i].Get = func(s *tree.Session, n *tree.Node, content *static.Table) any {
			if t, found := dynamic.Get(s.Reader(), n.ID()); found && content.Dynamic {
				return get(s, new(t.View(s.Reader())))
			} else if ofStatic != nil {
				return ofStatic(s, n, content)
			}
			return nil
		}
	}
	return append(all, settingAttributes()...)
}

func settingAttributes() []tableAttribute {
	ordering := unmountedSetting("commit_ordering", "weak", "strong")
	ordering.Get = func(_ *tree.Session, _ *tree.Node, t *static.Table) any {
		if t.Dynamic && t.Schema.KeyCount() > 0 {
			return nil
		}
		return "weak"
	}
	return []tableAttribute{
		ordering,
		unmountedSetting("atomicity", string(yt.AtomicityFull), string(yt.AtomicityNone)),
		unmountedSetting("in_memory_mode", "none", "compressed", "uncompressed"),
		unmountedSetting("enable_dynamic_store_read", false, true),
		{Name: "forced_compaction_revision", Stored: true, Removable: true, Check: currentRevision},
		{Name: "auto_trim_config", Stored: true, Removable: true, Check: checkAutoTrim},
	}
}

// unmountedSetting declares an attribute that changes only while the table is unmounted. Its default is
// the first of its values.
func unmountedSetting[T comparable](name string, values ...T) tableAttribute {
	check := func(s *tree.Session, n *tree.Node, raw yson.RawValue) (any, error) {
		var value T
		if err := yson.Unmarshal(raw, &value); err != nil || !slices.Contains(values, value) {
			return nil, errs.Generic("Error parsing value of %q: it must be one of %v", name, values)
		}
		t, found := dynamic.Get(s.Reader(), n.ID())
		switch {
		case !found:
			return value, nil
		case name == "in_memory_mode" && t.Replicated && value != values[0]:
			return nil, errs.Generic("In-memory mode cannot be set for a replicated table")
		case name == "commit_ordering" && t.Sorted():
			return nil, errs.Generic("Commit ordering cannot be set for a sorted table")
		case t.MountedBy(s.Writer()): // a new consumer, whose attributes are set after its mount
			return value, nil
		}
		return value, t.RequireUnmounted("change " + name)
	}
	return tableAttribute{
		Name: name, Stored: true, Default: values[0], Check: check, Removable: name == "enable_dynamic_store_read",
	}
}

// currentRevision stores the revision of the change, whatever was set, so that every setting counts.
func currentRevision(s *tree.Session, _ *tree.Node, _ yson.RawValue) (any, error) {
	return uint64(s.Writer().Timestamp()), nil
}

func checkAutoTrim(s *tree.Session, _ *tree.Node, raw yson.RawValue) (any, error) {
	var config queue.AutoTrim
	if err := yson.Unmarshal(raw, &config); err != nil {
		return nil, err
	}
	if config.RetainedRows < 0 || config.RetainedLifetime < 0 || config.RetainedLifetime%1000 != 0 {
		return nil, errs.Generic(
			`"retained_rows" cannot be negative, and "retained_lifetime_duration" must be a whole number of seconds`)
	}
	s.Writer().OnVisible(serviceOf(s).Committed)
	return raw, nil
}
