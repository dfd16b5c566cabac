package table

import (
	"time"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/tables/queue"
)

// trimDelay gathers the commits of a moment into one pass over the queues.
const trimDelay = 250 * time.Millisecond

func (sv *Service) scheduleTrim() {
	if !sv.trimPending.Load() && !sv.trimPending.Swap(true) {
		sv.config.Store.Clock().After(trimDelay, sv.trimQueues)
	}
}

// trimQueues trims every queue that asks for it up to its vital consumers. Whatever keeps a queue from
// being trimmed now, such as an unmounted consumer, calls for another pass when it changes.
func (sv *Service) trimQueues() {
	sv.trimPending.Store(false)
	var soonest time.Duration
	for ref, consumers := range queue.VitalConsumers(sv.config.Store.View()) {
		_ = sv.config.Tree.Write(tree.Request{}, func(s *tree.Session) error {
			again, err := trimQueue(s, ref, consumers)
			if again > 0 && (soonest == 0 || again < soonest) {
				soonest = again
			}
			return err
		})
	}
	if soonest > 0 {
		sv.trimWake.Swap(sv.config.Store.Clock().After(soonest, sv.scheduleTrim)).Stop()
	}
}

// trimQueue also returns when more rows will be old enough to go, or 0.
func trimQueue(s *tree.Session, ref queue.Ref, consumers []queue.Ref) (again time.Duration, err error) {
	t, node, err := findDynamic(s, ref.Path, tree.Write)
	if err != nil || !isLocal(s, ref) || t.Sorted() || t.Replicated || isSet(s, node, "queue_agent_banned") {
		return 0, err
	}
	var config queue.AutoTrim
	if _, err := s.DecodeAttribute(node, "auto_trim_config", &config); err != nil || !config.Enable {
		return 0, err
	}
	views := make([]queue.Consumer, len(consumers))
	for i, consumer := range consumers {
		state, _, err := findDynamic(s, consumer.Path, tree.Read)
		if err != nil || !isLocal(s, consumer) || state.Replicated {
			return 0, err
		}
		views[i] = queue.Consumer{View: new(state.View(s.Reader())), Name: consumer.Name}
	}
	return config.Trim(s.Writer(), t, ref, views)
}
