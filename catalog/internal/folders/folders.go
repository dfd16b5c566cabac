// Package folders records, in Cypress, which table uses which folder and which folders wait to be
// erased. The records change in the same transaction as the tables, so they outlive a crash.
//
// Beneath the root, "claims" mirrors the folders as a tree of map nodes, so that a check for an
// overlap costs the depth of a folder and not the number of tables. "trash" has a document per
// deleted MANAGED table.
package folders

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// ErrOverlap reports a MANAGED folder that is, holds or lies in another.
var ErrOverlap = errors.New("the folder overlaps that of another MANAGED table")

// Records are the folder records of one catalog.
type Records struct{ root ypath.Path }

// Of returns the records of the catalog at root.
func Of(catalog ypath.Path) Records { return Records{catalog.Child("storage")} }

// Nodes returns the map nodes that must exist before the records are used.
func (r Records) Nodes() []ypath.Path { return []ypath.Path{r.root.Child("claims"), r.Trash()} }

// Trash returns the node whose children are the folders to erase.
func (r Records) Trash() ypath.Path { return r.root.Child("trash") }

const (
	managedAttribute = "managed"
	readersAttribute = "readers"
	// formerAttribute held the readers in the first release. On a real cluster it is a builtin boolean.
	formerAttribute = "external"
)

// claim is a node of the tree of claims.
type claim struct {
	Managed  string            `yson:"managed,attr"` // the id of the table that owns the folder
	Readers  []string          `yson:"readers,attr"` // the ids of those that only read it
	Former   any               `yson:"external,attr"`
	Children map[string]*claim `yson:",value"`
}

var claimAttributes = &yt.GetNodeOptions{Attributes: []string{managedAttribute, readersAttribute, formerAttribute}}

// readers returns the ids of the tables that only read the folder, whichever release recorded them.
func (c *claim) readers() []string {
	ids := slices.Clone(c.Readers)
	former, _ := c.Former.([]any)
	for _, id := range former {
		ids = append(ids, fmt.Sprint(id))
	}
	return ids
}

// readClaim reads a node without its children.
func readClaim(ctx context.Context, c yt.CypressClient, node ypath.Path) (claim, error) {
	var attrs struct {
		Managed string   `yson:"managed"`
		Readers []string `yson:"readers"`
		Former  any      `yson:"external"`
	}
	err := c.GetNode(ctx, node.Attrs(), &attrs, claimAttributes)
	return claim{Managed: attrs.Managed, Readers: attrs.Readers, Former: attrs.Former}, err
}

// walk visits c and all beneath it, with their paths from c.
func (c *claim) walk(path string, visit func(path string, c *claim)) {
	visit(path, c)
	for name, child := range c.Children {
		child.walk(strings.TrimPrefix(path+"/"+name, "/"), visit)
	}
}

// chain returns the node of each folder from the outermost down to f.
func (r Records) chain(f warehouse.Folder) (nodes []ypath.Path) {
	node := r.root.Child("claims")
	for part := range strings.SplitSeq(f.URI(warehouse.NoURI), "/") {
		if part != "" {
			node = node.ChildKey(part)
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// survey reads the claims on the folders above f, and the tree of those on f and below.
func (r Records) survey(ctx context.Context, c yt.CypressClient, f warehouse.Folder) (above []claim, tree claim, err error) {
	nodes := r.chain(f)
	for _, node := range nodes[:len(nodes)-1] {
		outer, err := readClaim(ctx, c, node)
		if err != nil {
			return above, tree, unlessMissing(err)
		}
		above = append(above, outer)
	}
	err = c.GetNode(ctx, nodes[len(nodes)-1], &tree, claimAttributes)
	return above, tree, unlessMissing(err)
}

// lock makes the node of f and locks it exclusively, and those above it in shared mode. So two
// transactions conflict just when their folders overlap.
func (r Records) lock(ctx context.Context, tx yt.Tx, f warehouse.Folder) (ypath.Path, error) {
	nodes := r.chain(f)
	last := nodes[len(nodes)-1]
	if _, err := tx.CreateNode(ctx, last, yt.NodeMap, &yt.CreateNodeOptions{Recursive: true, IgnoreExisting: true}); err != nil {
		return "", err
	}
	for _, node := range nodes {
		mode := yt.LockShared
		if node == last {
			mode = yt.LockExclusive
		}
		if _, err := tx.LockNode(ctx, node, mode, nil); err != nil {
			return "", err
		}
	}
	return last, nil
}

// Free reports whether a MANAGED table could take f.
func (r Records) Free(ctx context.Context, c yt.CypressClient, f warehouse.Folder) (bool, error) {
	above, tree, err := r.survey(ctx, c, f)
	free := !slices.ContainsFunc(above, func(c claim) bool { return c.Managed != "" })
	tree.walk("", func(_ string, c *claim) { free = free && c.Managed == "" })
	return free, err
}

// Claim records that a table uses f.
func (r Records) Claim(ctx context.Context, tx yt.Tx, f warehouse.Folder, table string, managed bool) error {
	node, err := r.lock(ctx, tx, f)
	if err != nil {
		return err
	}
	if !managed {
		return editReaders(ctx, tx, node, func(ids []string) []string { return append(ids, table) })
	}
	free, err := r.Free(ctx, tx, f)
	if err != nil {
		return err
	}
	if !free {
		return ErrOverlap
	}
	return tx.SetNode(ctx, node.Attr(managedAttribute), table, nil)
}

// Release undoes Claim.
func (r Records) Release(ctx context.Context, tx yt.Tx, f warehouse.Folder, table string, managed bool) error {
	node, err := r.lock(ctx, tx, f)
	if err != nil {
		return err
	}
	if managed {
		err = tx.RemoveNode(ctx, node.Attr(managedAttribute), &yt.RemoveNodeOptions{Force: true})
	} else {
		err = editReaders(ctx, tx, node, func(ids []string) []string {
			return slices.DeleteFunc(ids, func(id string) bool { return id == table })
		})
	}
	if err != nil {
		return err
	}
	var left claim
	if err := tx.GetNode(ctx, node, &left, claimAttributes); err != nil || left.Managed != "" || len(left.readers())+len(left.Children) > 0 {
		return err
	}
	return tx.RemoveNode(ctx, node, nil)
}

// editReaders also moves those of the first release to the present attribute.
func editReaders(ctx context.Context, tx yt.Tx, node ypath.Path, edit func([]string) []string) error {
	c, err := readClaim(ctx, tx, node)
	if err != nil {
		return err
	}
	if _, isList := c.Former.([]any); isList {
		if err := tx.RemoveNode(ctx, node.Attr(formerAttribute), nil); err != nil {
			return err
		}
	}
	return tx.SetNode(ctx, node.Attr(readersAttribute), edit(c.readers()), nil)
}

func unlessMissing(err error) error {
	if stored.Missing(err) {
		return nil
	}
	return err
}
