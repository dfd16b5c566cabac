package tree

import (
	"github.com/miniyt/miniyt/internal/base/errs"
)

// A cluster may keep the chunks of a node in another cell, which makes the node external. Here there is one
// cell, so what asks for that at creation is checked and dropped.

const (
	attrExternal        = "external"
	maxExternalCellBias = 16
)

func (s *Session) takeCellAttributes(k *kind, attrs Attributes) error {
	var bias float64
	if _, err := attrs.Take("external_cell_bias", &bias); err != nil {
		return err
	}
	if !(bias >= 0 && bias <= maxExternalCellBias) {
		return errs.Generic(`"external_cell_bias" must be in range [0, %d]`, maxExternalCellBias)
	}
	if k.storage == 0 {
		return nil
	}
	delete(attrs, "external_cell_tag")
	raw, given := attrs[attrExternal]
	if !given {
		return nil
	}
	delete(attrs, attrExternal)
	external, err := decodeFlag(raw)
	if err != nil || external || s.user.superuser {
		return err
	}
	if allowed, _ := decodeFlag(s.storedAttribute(s.node(s.user.id), "allow_external_false")); !allowed {
		return errs.Generic("User %q is not allowed to create explicitly non-external nodes", s.user.name)
	}
	return nil
}
