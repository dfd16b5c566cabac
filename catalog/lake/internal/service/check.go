package service

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// Check implements [engine.Lake]. It covers the tables that a backup holds, and names each that fails.
func (s *Service) Check(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	failure := s.Settle(ctx)
	s.settling.Lock()
	tables, err := s.admitAll(ctx)
	s.settling.Unlock()
	for _, t := range tables {
		damage := s.checkTable(ctx, t)
		// A table that was changed or deleted meanwhile has not been judged by its own definition.
		if now, err := readTable(ctx, s.root, t.node); damage != nil && err == nil && now.digest() == t.digest() {
			failure = errors.Join(failure, explain(damage, "verify", t.name()))
		}
	}
	return errors.Join(failure, err, ctx.Err())
}

func (s *Service) checkTable(ctx context.Context, t *table) error {
	if !s.owned(t.entry) || !s.tally(t).Seen {
		return nil
	}
	if err := s.mustBeWhole(ctx, t); err != nil && !errors.Is(err, errParentMoved) {
		return err
	}
	if s.prepare(t) != nil {
		return nil // it has no rows that a read could give
	}
	if err := s.connect(ctx, t); err != nil {
		return err
	}
	set, err := caller{Service: s}.list(ctx, t, tableformat.AsOf{})
	defer t.release()
	if err != nil {
		return err
	}
	splits, err := set.Scan(ctx, &scan.Request{Columns: field.Columns(set.Columns), Splits: 1})
	for _, split := range splits {
		if err == nil {
			err = drain(split)
		}
		err = errors.Join(err, split.Close())
	}
	if err != nil || !t.entry.Managed {
		return err
	}
	return s.checkSums(t)
}

func drain(split row.BatchStream) error {
	for {
		_, err := split.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// hasExpired reports whether a table's log has lost a snapshot.
func (t *table) hasExpired(dir storage.Dir) (bool, error) {
	if t.log() == nil {
		return false, nil
	}
	all, _, err := t.log().Snapshots(dir)
	known := map[int64]bool{0: true}
	for _, s := range all {
		known[s.ID] = true
	}
	return slices.ContainsFunc(all, func(s tableformat.Snapshot) bool { return !known[s.ParentID] }), err
}

// checkSums compares the appended files with the tally, if that has the checksum of each.
func (s *Service) checkSums(t *table) error {
	var names []string
	var want register.Tally
	err := t.folder.View(func(dir storage.Dir) error {
		want = s.tally(t)
		if expired, err := t.hasExpired(dir); expired || err != nil {
			want = register.Tally{} // it counts files that have since been erased
			return err
		}
		return dir.Walk(".", func(name string, _ int64) error {
			if fileset.Own(name) && !s.hidden(fileMark(name)) {
				names = append(names, name)
			}
			return nil
		})
	})
	if err != nil || int64(len(names)) != want.Summed {
		return err
	}
	var total uint32
	for _, name := range names {
		file, _, err := t.folder.OpenFile(name)
		if err != nil {
			return err
		}
		sum, err := fileset.Checksum(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		total += sum
	}
	if total != want.Sum {
		return errors.New("a data file in " + t.folder.URI() + " is not as it was written: the checksums differ")
	}
	return nil
}
