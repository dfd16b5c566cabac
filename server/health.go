package server

import (
	"net/http"

	"github.com/miniyt/miniyt/yt/yterrors"
)

// stoppable is the driver of an instance in this process.
type stoppable interface{ Stopped() error }

// writesStopped reports whether a failure of the disk has stopped writes. The first to notice logs it.
func (s *Server) writesStopped() bool {
	instance, ok := s.driver.(stoppable)
	if !ok {
		return false
	}
	cause := instance.Stopped()
	noticed := s.stopLogged.Swap(cause != nil)
	if cause != nil && !noticed {
		s.config.Logger.Error("writes are stopped until a restart", "error", cause.Error())
	}
	return cause != nil
}

// servePing needs no token, so it does not give the cause, which names files.
func (s *Server) servePing(w http.ResponseWriter) {
	if s.writesStopped() {
		writeError(w, refuse(http.StatusServiceUnavailable, yterrors.CodeGeneric, "Writes are stopped after a disk failure"))
	}
}
