package server

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/server/internal/icebergrest"
	"github.com/miniyt/miniyt/yt/guid"
)

func isIcebergRoute(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, icebergrest.Prefix) }

func (s *Server) serveIceberg(w http.ResponseWriter, r *http.Request) {
	caller := callerOf(r)
	caller.RequestID = guid.New().String()
	w.Header()[httpwire.RequestID] = []string{caller.RequestID}
	exchange, err := icebergrest.Route(r)
	if err != nil {
		writeIcebergError(w, err)
		return
	}
	body := s.newBody(w, r)
	defer body.release()
	read := false
	err = s.gate.Before(caller, command.DriverFunc(func(ctx context.Context, cmd command.Command) error {
		if err := exchange.Fill(r.URL.Query(), body.held()); err != nil {
			return err
		}
		read = true
		return s.driver.Do(ctx, cmd)
	})).Do(r.Context(), exchange.Command)
	s.limitWriting(w)
	switch {
	case errors.Is(err, httpwire.ErrDropped):
		panic(http.ErrAbortHandler)
	case err == nil:
		exchange.Answer(w)
	case read:
		writeIcebergError(w, err)
	default:
		s.turnAway(w, r, err)
	}
}

func writeIcebergError(w http.ResponseWriter, err error) {
	status, tree := classify(err)
	icebergrest.WriteError(w, err, status, tree)
}
