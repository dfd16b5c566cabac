package table

import (
	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/queue"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// The attributes that a cluster's queue agent computes. Here they never lag.

const queueAgentHost = "localhost"

type description = map[string]any

func failure(err error) description { return description{"error": yterrors.Convert(err)} }

func refOf(s *tree.Session, v *dynamic.View) (queue.Ref, *tree.Node) {
	node, _ := s.NodeByID(v.ID)
	return queue.Ref{Cluster: nodes.ClusterName(s), Path: s.Path(node)}, node
}

func isSet(s *tree.Session, node *tree.Node, flag string) (set bool) {
	_, _ = s.DecodeAttribute(node, flag, &set) // a value that is no boolean sets nothing
	return set
}

// registrations lists the pairs that pass a test.
func registrations(s *tree.Session, passes func(queue.Pair) bool) (pairs []queue.Pair, shown []description) {
	for pair, r := range queue.Registrations.All(s.Reader()) {
		if passes(pair) {
			pairs = append(pairs, pair)
			shown = append(shown, description{"queue": pair.Queue.String(), "consumer": pair.Consumer.String(), "vital": r.Vital})
		}
	}
	return pairs, shown
}

// describePartitions gives an item for each tablet of a queue, and sums up their flows.
func describePartitions(
	s *tree.Session, v *dynamic.View, describe func(*queue.Partition) (description, queue.Flow, error),
) (items []description, total queue.Flow) {
	return eachTablet(v, func(i int) description {
		p, err := queue.PartitionOf(v, i, s.Now())
		if v.Replicated {
			err = errs.Generic("Queue %s is replicated: ask one of its replicas", v.Path)
		}
		if err != nil {
			return failure(err)
		}
		item, flow, err := describe(p)
		if err != nil {
			return failure(err)
		}
		total.Add(flow)
		return item
	}), total
}

func queueStatus(s *tree.Session, v *dynamic.View) any {
	if v.Sorted() {
		return nil
	}
	ref, node := refOf(s, v)
	if isSet(s, node, "queue_agent_banned") {
		return failure(errs.Generic(`Queue is banned by "queue_agent_banned" attribute`))
	}
	_, shown := registrations(s, func(pair queue.Pair) bool { return pair.Queue == ref })
	_, written := describePartitions(s, v, (*queue.Partition).Describe)
	return description{
		"family": "ordered_dynamic_table", "partition_count": len(v.Tablets), "registrations": shown,
		"has_timestamp_column":              v.Schema().Index(dynamic.TimestampColumn) >= 0,
		"has_cumulative_data_weight_column": v.Schema().Index(dynamic.WeightColumn) >= 0,
		"write_row_count_rate":              written.Rows, "write_data_weight_rate": written.Weight,
		"queue_agent_host": queueAgentHost, "alerts": description{},
	}
}

func queuePartitions(s *tree.Session, v *dynamic.View) any {
	if v.Sorted() {
		return nil
	}
	items, _ := describePartitions(s, v, (*queue.Partition).Describe)
	return items
}

// consumption is what the attributes of a consumer show.
type consumption struct {
	registrations      []description
	queues, partitions description // by the name of each queue
}

// consumptionOf returns nil for a table that is no consumer. It leaves out the named consumers in the table.
func consumptionOf(s *tree.Session, v *dynamic.View) *consumption {
	ref, node := refOf(s, v)
	if !v.Sorted() || !isSet(s, node, "treat_as_queue_consumer") {
		return nil
	}
	pairs, shown := registrations(s, func(pair queue.Pair) bool { return pair.Consumer == ref })
	c := &consumption{registrations: shown, queues: description{}, partitions: description{}}
	for _, pair := range pairs {
		name := pair.Queue.String()
		t, err := findQueue(s, pair.Queue)
		if err == nil && v.Replicated {
			err = errs.Generic("Consumer %s is replicated: ask one of its replicas", v.Path)
		}
		if err != nil {
			c.queues[name], c.partitions[name] = failure(err), failure(err)
			continue
		}
		items, read := describePartitions(s, new(t.View(s.Reader())), func(p *queue.Partition) (description, queue.Flow, error) {
			return p.DescribeFor(queue.Consumer{View: v}, pair.Queue)
		})
		c.partitions[name] = items
		c.queues[name] = description{
			"partition_count": len(items), "read_row_count_rate": read.Rows, "read_data_weight_rate": read.Weight,
		}
	}
	return c
}

func consumerStatus(s *tree.Session, v *dynamic.View) any {
	c := consumptionOf(s, v)
	if c == nil {
		return nil
	}
	return description{"registrations": c.registrations, "queues": c.queues, "queue_agent_host": queueAgentHost}
}

func consumerPartitions(s *tree.Session, v *dynamic.View) any {
	if c := consumptionOf(s, v); c != nil {
		return c.partitions
	}
	return nil
}
