// Package queue implements the consumers and producers of queues, as rows of ordinary sorted tables
// that change in ordinary tablet transactions.
//
// This package is miniyt's own, and may change in any release.
package queue

import (
	"cmp"
	"iter"

	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/yson"
)

// Ref names a queue or a consumer, on this cluster or another.
type Ref struct {
	Cluster string `yson:"cluster"`
	Path    string `yson:"path"`
	// Name is that of one consumer among those that share a table.
	Name string `yson:"name,omitempty"`
}

// String returns the rich path that the attributes of queues show.
func (r Ref) String() string {
	if r.Name == "" {
		return r.Cluster + ":" + r.Path
	}
	prefix, _ := yson.Marshal(r.Name) // a string always encodes
	return "<" + NameColumn + "=" + string(prefix) + ">" + r.Cluster + ":" + r.Path
}

func (r Ref) compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Cluster, other.Cluster), cmp.Compare(r.Path, other.Path), cmp.Compare(r.Name, other.Name))
}

// Pair is a queue and one of its consumers.
type Pair struct {
	Queue    Ref `yson:"queue"`
	Consumer Ref `yson:"consumer"`
}

// Registration lets a consumer pull from a queue.
type Registration struct {
	Vital      bool  `yson:"vital"`
	Partitions []int `yson:"partitions,omitzero"`
}

// Registrations are kept by path, so they outlive both tables, as on a cluster.
var Registrations = store.NewCollection[Pair, Registration]("queue.registrations", func(a, b Pair) int {
	return cmp.Or(a.Queue.compare(b.Queue), a.Consumer.compare(b.Consumer))
})

// VitalConsumers yields each queue that has vital consumers, with them.
func VitalConsumers(r store.Reader) iter.Seq2[Ref, []Ref] {
	return func(yield func(Ref, []Ref) bool) {
		var (
			queue     Ref
			consumers []Ref
		)
		for pair, registration := range Registrations.All(r) {
			if !registration.Vital {
				continue
			}
			if pair.Queue != queue && consumers != nil {
				if !yield(queue, consumers) {
					return
				}
				consumers = nil
			}
			queue, consumers = pair.Queue, append(consumers, pair.Consumer)
		}
		if consumers != nil {
			yield(queue, consumers)
		}
	}
}
