package table

import (
	"slices"
	"sync"

	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
)

// logProgress tells how far the replicas of a table have got. It reads the log once, and only if it must.
type logProgress struct {
	*dynamic.View
	service *Service
	counts  func() *dynamic.LogCounts // nil if the table has no log, or its rows cannot be numbered
}

func (sv *Service) progressOf(v *dynamic.View) logProgress {
	return logProgress{v, sv, sync.OnceValue(func() *dynamic.LogCounts {
		if !v.Replicated {
			return nil
		}
		return v.CountLog()
	})}
}

// mark returns how far a replica has got, if that is known.
func (p logProgress) mark(r *dynamic.Replica) (dynamic.LogMark, bool) {
	if p.counts() == nil {
		return dynamic.LogMark{}, false
	}
	mark, known := p.counts().Replicas[r.ID]
	return mark, known
}

// failing returns the indexes of the tablets whose rows cannot be delivered to a replica.
func (p logProgress) failing(r *dynamic.Replica) (tablets []int) {
	if p.service.ReplicationError(r.ID) == nil {
		return nil
	}
	mark, _ := p.mark(r)
	for i, rows := range mark.Rows {
		if rows < p.counts().Total[i] {
			tablets = append(tablets, i)
		}
	}
	if tablets == nil {
		return []int{0}
	}
	return tablets
}

// errorCount counts the replicas that a tablet fails to feed.
func (p logProgress) errorCount(replicas []*dynamic.Replica, tablet int) (count int) {
	for _, r := range replicas {
		if slices.Contains(p.failing(r), tablet) {
			count++
		}
	}
	return count
}

// describe adds the rows of the log, and the replicas, to the info of a tablet.
func (p logProgress) describe(info *yt.TabletInfo, replicas []*dynamic.Replica, tablet int) {
	if p.counts() == nil {
		return
	}
	info.TotalRowCount, info.TrimmedRowCount = p.counts().Total[tablet], p.counts().Trimmed[tablet]
	info.ReplicaInfos = []yt.TabletReplicaInfo{}
	for _, r := range replicas {
		if mark, known := p.mark(r); known {
			info.ReplicaInfos = append(info.ReplicaInfos, yt.TabletReplicaInfo{
				ReplicaID: yt.NodeID(r.ID), Mode: r.Mode, LastReplicationTimestamp: yt.Timestamp(p.ReplicatedUpTo(r)),
				CurrentReplicationRowIndex: mark.Rows[tablet], CommittedReplicationRowIndex: mark.Rows[tablet],
			})
		}
	}
}
