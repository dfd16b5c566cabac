package fake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/fake/fixture"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Service offers a [Control] over HTTP, under /testing/, and adds a reset. It is safe for concurrent
// use.
type Service struct {
	pristine *engine.Engine
	mux      http.ServeMux

	mu      sync.Mutex // guards control; never held during a command
	control *Control
}

// NewService sends every later command of e to a fork, so that e stays as the state to reset to.
func NewService(e *engine.Engine) (*Service, error) {
	s := &Service{pristine: e}
	if err := s.reset(); err != nil {
		return nil, err
	}
	e.Intercept(func(ctx context.Context, cmd command.Command, _ command.Driver) error {
		return s.current().engine.Do(ctx, cmd)
	})
	route(s, "POST /testing/reset", s.serveReset)
	route(s, "POST /testing/time", serveTime)
	route(s, "POST /testing/faults", serveFault)
	route(s, "POST /testing/holds", serveHold)
	route(s, "POST /testing/release", serveRelease)
	route(s, "POST /testing/lose_locks", serveLoseLocks)
	route(s, "POST /testing/query_answers", serveQueryAnswer)
	route(s, "POST /testing/dump", serveDump)
	route(s, "GET /testing/report", serveReport)
	return s, nil
}

// ServeHTTP implements [http.Handler].
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Close closes the fork.
func (s *Service) Close() error { return s.current().engine.Close() }

func (s *Service) current() *Control {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.control
}

func (s *Service) reset() error {
	fork, err := s.pristine.Fork()
	if err != nil {
		return err
	}
	s.mu.Lock()
	old := s.control
	s.control = Attach(fork)
	s.mu.Unlock()
	if old == nil {
		return nil
	}
	return old.engine.Close()
}

type answer = map[string]any

// route serves a function of a JSON object. It refuses unknown keys, since a misspelt fault would
// test nothing.
func route[R any](s *Service, pattern string, serve func(context.Context, *Control, R) (answer, error)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var (
			request R
			result  answer
		)
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&request)
		if err == nil || errors.Is(err, io.EOF) {
			result, err = serve(r.Context(), s.current(), request)
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintln(w, httpwire.MarshalError(yterrors.Convert(err)))
			return
		}
		_ = json.NewEncoder(w).Encode(result) // fails only if the peer has gone
	})
}

func (s *Service) serveReset(_ context.Context, _ *Control, r struct {
	HostileSeed *uint64 `json:"hostile_seed"`
}) (answer, error) {
	err := s.reset()
	if r.HostileSeed != nil {
		s.current().BeHostile(*r.HostileSeed)
	}
	return answer{}, err
}

// milliseconds is a duration in JSON.
type milliseconds float64

func (m milliseconds) duration() time.Duration {
	const century = 100 * 365 * 24 * 3600e3 // beyond a few, a Duration overflows
	return time.Duration(float64(max(-century, min(m, century))) * float64(time.Millisecond))
}

func serveTime(ctx context.Context, c *Control, r struct {
	Advance milliseconds `json:"advance_ms"`
}) (answer, error) {
	err := c.Advance(ctx, r.Advance.duration())
	return answer{"now": c.Now().UTC()}, err
}

type faultRequest struct {
	Command          string             `json:"command"`
	Path             ypath.Path         `json:"path"`
	Skip             int                `json:"skip"`
	Times            int                `json:"times"`
	Delay            milliseconds       `json:"delay_ms"`
	Code             yterrors.ErrorCode `json:"code"`
	Drop             bool               `json:"drop"`
	LoseAnswer       bool               `json:"lose_answer"`
	AbortTransaction bool               `json:"abort_transaction"`
}

func serveFault(_ context.Context, c *Control, r faultRequest) (answer, error) {
	_, err := c.Inject(Fault{r.Command, r.Path, r.Skip, r.Times, r.Delay.duration(), r.Code, r.Drop, r.LoseAnswer, r.AbortTransaction})
	return answer{}, err
}

func serveHold(_ context.Context, c *Control, r struct {
	Stage engine.Stage `json:"stage"`
	Path  string       `json:"path"`
}) (answer, error) {
	if r.Stage != engine.StageMount && r.Stage != engine.StageOperation && r.Stage != engine.StageReplication {
		return nil, errs.Generic("Stage %q is not mount, operation or replication", r.Stage)
	}
	c.Hold(r.Stage, r.Path)
	return answer{}, nil
}

// serveRelease ends every hold and every fault.
func serveRelease(_ context.Context, c *Control, _ struct{}) (answer, error) {
	c.mu.Lock()
	rules, holds := c.rules, c.holds
	c.mu.Unlock()
	for _, r := range rules {
		r.Remove()
	}
	for _, h := range holds {
		h.Release()
	}
	return answer{}, nil
}

type pathRequest struct {
	Path ypath.Path `json:"path"`
}

func serveLoseLocks(ctx context.Context, c *Control, r pathRequest) (answer, error) {
	return answer{}, c.LoseLocks(ctx, r.Path)
}

func serveDump(ctx context.Context, c *Control, r pathRequest) (answer, error) {
	text, err := fixture.Dump(ctx, c.root, r.Path)
	return answer{"text": text}, err
}

func serveReport(ctx context.Context, c *Control, _ struct{}) (answer, error) {
	calls, open := []answer{}, []answer{}
	for _, call := range c.Calls() {
		entry := answer{"command": call.Command, "user": call.User, "parameters": call.Parameters, "faulted": call.Faulted}
		if call.Err != nil {
			entry["error"] = call.Err.Error()
		}
		calls = append(calls, entry)
	}
	for _, t := range c.OpenTransactions(ctx) {
		open = append(open, answer{"id": t.ID, "tablet": t.Tablet, "user": t.User, "title": t.Title})
	}
	return answer{"calls": calls, "open_transactions": open, "unused": append([]string{}, c.Unused()...)}, nil
}
