package tree

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yson"
)

const maxFolderIDLength = 256

// ownershipAttributes say whose an account or a bundle is, in an organisation's own registry.
func ownershipAttributes() []attribute {
	return []attribute{
		{name: "abc", stored: true, removable: true, check: checkService},
		{name: "folder_id", stored: true, removable: true, check: checkText(maxFolderIDLength)},
	}
}

// checkService validates @abc, and drops the keys that it does not know.
func checkService(_ *Session, _ *Node, v yson.RawValue) (any, error) {
	service, err := decodeAs[struct {
		ID   int64   `yson:"id"`
		Slug string  `yson:"slug"`
		Name *string `yson:"name,omitempty"`
	}](v)
	switch {
	case err != nil:
		return nil, err
	case service.ID <= 0:
		return nil, errs.Generic("Parameter /id is required, and must be positive")
	case service.Slug == "":
		return nil, errs.Generic("Parameter /slug is required")
	case service.Name != nil && *service.Name == "":
		return nil, errs.Generic("Parameter /name cannot be empty")
	}
	return service, nil
}
