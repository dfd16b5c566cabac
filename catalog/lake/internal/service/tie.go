package service

import (
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
)

// tie gives an Iceberg table that is being prepared what keeps its metadata in step with its definition.
func (s *Service) tie(t *table) {
	format, ok := t.format.(*iceberg.Table)
	if !ok {
		return
	}
	uri := t.folder.URI()
	format.Tie = &iceberg.Tie{
		Version: t.Table.Version, Comment: t.Table.Description, Frozen: t.folder.ReadOnly(),
		Pinned:   func() *iceberg.Pin { return s.pinned(uri) },
		Replaced: func(pin *iceberg.Pin) { s.history.pin(uri, pin) },
	}
	for _, c := range t.Table.Columns {
		format.Tie.Docs = append(format.Tie.Docs, c.Description)
	}
}

// A commit can change anything in an Iceberg table, so marks cannot hide it from a fork. The parent
// keeps for its forks the metadata that they saw last.

// markedPin is metadata that was replaced at a mark.
type markedPin struct {
	*iceberg.Pin
	mark int
}

// pin keeps the metadata that is being replaced in a folder, unless every fork has an older one.
func (h *history) pin(folder string, pin *iceberg.Pin) {
	h.mu.Lock()
	defer h.mu.Unlock()
	pins := h.pins[folder]
	if h.forks == 0 || len(pins) > 0 && pins[len(pins)-1].mark > h.joined {
		return
	}
	h.last++
	h.pins[folder] = append(pins, markedPin{pin, h.last})
}

// pinAfter returns the first metadata that was replaced in a folder after a mark, or nil.
func (h *history) pinAfter(folder string, since int) *iceberg.Pin {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.pins[folder] {
		if p.mark > since {
			return p.Pin
		}
	}
	return nil
}

// pinned returns the metadata of a folder as this fork is to see it, or nil if that is the newest.
func (s *Service) pinned(folder string) *iceberg.Pin {
	for _, a := range s.ancestors {
		if pin := a.pinAfter(folder, a.since); pin != nil {
			return pin
		}
	}
	return nil
}
