package space

import (
	"context"
	"iter"
	"path"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// Above yields the folders around that of a table, as far up as its root or warehouse, only to look into
// them. Each comes after the name in it that leads to the table.
func (s *Space) Above(ctx context.Context, f warehouse.Folder, user s3.User) iter.Seq2[string, storage.Folder] {
	folder, err := s.LocateFor(ctx, f, user)
	if err != nil {
		return func(func(string, storage.Folder) bool) {}
	}
	if local, ok := folder.(disk.Folder); ok {
		return local.Above
	}
	return func(yield func(string, storage.Folder) bool) {
		address, _ := s3.Parse(folder.URI()) // it has been located
		top := s.warehouse
		if !folder.InWarehouse() {
			top = s.rootOf(address)
		}
		for len(address) > len(top) {
			child := path.Base(string(address))
			address = s3.Address(path.Dir(string(address)))
			place := s3.Place{URI: "s3://" + string(address), Address: address, ReadOnly: true}
			if !yield(child, s.store.Folder(ctx, place, user)) {
				return
			}
		}
	}
}
