package suite

import (
	"errors"
	"slices"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const consumerPath = ypath.Path("//tmp/consumer")

func consumedQueue(t *testing.T, c miniyt.Client, texts ...string) *miniyt.Table[event] {
	t.Helper()
	events := ensured[event](t, c, "//tmp/q")
	for _, text := range texts {
		Check(t, events.Put(t.Context(), event{text}))
	}
	_, err := c.CreateNode(t.Context(), consumerPath, yt.NodeQueueConsumer, nil)
	Check(t, err)
	Check(t, c.RegisterQueueConsumer(t.Context(), events.Path(), consumerPath, &yt.RegisterQueueConsumerOptions{Vital: true}))
	return events
}

func scanned[T any](t *testing.T, reader yt.TableReader) (rows []T) {
	t.Helper()
	for reader.Next() {
		var r T
		Check(t, reader.Scan(&r))
		rows = append(rows, r)
	}
	Check(t, errors.Join(reader.Err(), reader.Close()))
	return rows
}

func TestAConsumerPassesTrimmedRows(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, events := t.Context(), consumedQueue(t, c, "0", "1", "2")
		var got []string
		consume := func(until string, after func()) {
			for message, err := range events.Consume(ctx, consumerPath, 0) {
				Check(t, err)
				Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
					options := &yt.AdvanceQueueConsumerOptions{OldOffset: &message.Offset}
					return tx.AdvanceQueueConsumer(ctx, consumerPath, events.Path(), 0, message.Offset+1, options)
				}))
				got = append(got, message.Value.Text)
				if message.Value.Text == until {
					return
				}
				after()
			}
		}
		Check(t, c.TrimRows(ctx, events.Path(), 0, 2, nil))
		consume("4", func() {
			Check(t, errors.Join(events.Put(ctx, event{"3"}, event{"4"}), c.TrimRows(ctx, events.Path(), 0, 4, nil)))
		})
		Check(t, errors.Join(events.Put(ctx, event{"5"}, event{"6"}), c.TrimRows(ctx, events.Path(), 0, 6, nil)))
		consume("6", nil)
		if want := []string{"2", "4", "6"}; !slices.Equal(got, want) {
			t.Errorf("consumed %q, want %q", got, want)
		}
	})
}

func TestPullsAndRegistrations(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, queue := t.Context(), consumedQueue(t, c, "a", "b", "c").Path()
		Check(t, c.AdvanceQueueConsumer(ctx, consumerPath, queue, 0, 2, nil))
		one, err := c.PullQueue(ctx, queue, 0, &yt.PullQueueOptions{Offset: new(int64(1)), MaxRowCount: new(int64(1))})
		Check(t, err)
		unread, err := c.PullQueueConsumer(ctx, consumerPath, queue, 0, nil)
		Check(t, err)
		if got := append(scanned[event](t, one), scanned[event](t, unread)...); !slices.Equal(got, []event{{"b"}, {"c"}}) {
			t.Errorf("pulled %v", got)
		}
		infos, err := c.GetTabletInfos(ctx, queue, []int{0}, nil)
		if err != nil || len(infos) != 1 || infos[0].TotalRowCount != 3 {
			t.Errorf("GetTabletInfos = %+v, %v", infos, err)
		}
		listed, err := c.ListQueueConsumerRegistrations(ctx, &yt.ListQueueConsumerRegistrationsOptions{QueuePath: queue})
		if err != nil || len(listed) != 1 || listed[0].ConsumerPath.Path != consumerPath || !listed[0].Vital {
			t.Errorf("registrations = %+v, %v", listed, err)
		}
		Check(t, c.UnregisterQueueConsumer(ctx, queue, consumerPath, nil))
		_, err = c.PullQueueConsumer(ctx, consumerPath, queue, 0, nil)
		WantCode(t, err, yterrors.CodeAuthorizationError)
	})
}

func TestAProducerWritesEachRowOnce(t *testing.T) {
	const producer = ypath.Path("//tmp/producer")
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, events := t.Context(), ensured[event](t, c, "//tmp/q")
		_, err := c.CreateNode(ctx, producer, yt.NodeQueueProducer, nil)
		Check(t, err)
		open := func(wantEpoch, wantLast int64) {
			session, err := c.CreateQueueProducerSession(ctx, producer, events.Path(), "s", nil)
			if err != nil || session.Epoch != wantEpoch || session.SequenceNumber != wantLast {
				t.Fatalf("session = %+v, %v", session, err)
			}
		}
		push := func(rows ...any) (*yt.PushQueueProducerResult, error) {
			options := &yt.PushQueueProducerOptions{SequenceNumber: new(int64(0))}
			return c.PushQueueProducer(ctx, producer, events.Path(), "s", 0, rows, options)
		}
		open(0, -1)
		_, err = push(event{"a"})
		Check(t, err)
		result, err := push(event{"a"}, event{"b"})
		if err != nil || *result != (yt.PushQueueProducerResult{LastSequenceNumber: 1, SkippedRowCount: 1}) {
			t.Fatalf("push = %+v, %v", result, err)
		}
		wantYield(t, events.All(ctx), event{"a"}, event{"b"})
		open(1, 1)
		_, err = push(event{"late"})
		WantCode(t, err, 3102)
		Check(t, c.RemoveQueueProducerSession(ctx, producer, events.Path(), "s", nil))
		open(0, -1)
	})
}
