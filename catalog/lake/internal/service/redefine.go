package service

import (
	"context"
	"errors"
	"io/fs"
	"reflect"

	"github.com/miniyt/miniyt/yt"
)

// redefine writes the committed definition of a table to its log, if it has one that is this
// instance's to change.
func (c caller) redefine(ctx context.Context, name string) error {
	_, err := c.definition(ctx, name)
	if err != nil {
		return nil // as when an update is not yet committed
	}
	c.user = "" // it writes nothing that the caller chose
	t, err := c.open(ctx, name, yt.PermissionWrite)
	if err != nil || t.log() == nil || !c.writable(ctx, t) {
		return nil // the table is out of reach
	}
	c.commits.RLock()
	defer c.commits.RUnlock()
	t.folder.Lock().Lock()
	defer t.folder.Lock().Unlock()
	// Of two updates, the later may have been here first.
	if now, err := c.definition(ctx, name); err != nil || !reflect.DeepEqual(now.shape(), t.shape()) {
		return nil
	}
	dir, err := t.folder.Open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	if c.recount(t, dir) != nil {
		return nil // new metadata would hide the loss, which every read reports
	}
	return t.log().Redefine(dir, c.host.Now())
}
