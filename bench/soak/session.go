package main

import (
	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/soak/internal/child"
	"github.com/miniyt/miniyt/bench/soak/internal/line"
)

// session is a dialled client on a line of its own.
type session struct {
	miniyt.Client
	line   *line.Line
	server *child.Server
	kills  int64 // of the server, when the session began
}

func (r *run) connect() (*session, error) {
	kills := r.server.Kills()
	l, err := r.lines.Open()
	if err != nil {
		return nil, err
	}
	c, err := miniyt.Dial(l.Addr(), miniyt.Token(r.server.Token()), miniyt.NoProxyDiscovery(), miniyt.RetryFor(child.AnswerLifetime/4))
	if err != nil {
		l.Close()
		return nil, err
	}
	return &session{c, l, r.server, kills}, nil
}

// orphaned reports whether the server has been killed since the session began.
func (s *session) orphaned() bool { return s.server.Kills() != s.kills }

// end returns once none of the session's requests can still take effect.
func (s *session) end() {
	s.Close()
	s.line.Close()
}
