package yqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func structs() section {
	return section{
		"AddMember": takes(3, 3, func(c *Call) value {
			members, names := c.members(0)
			return c.Struct(append(names, c.text(1)), append(members, c.Args[2]))
		}),
		"ExpandStruct": {least: 1, most: many, takesNames: true, bind: func(c *Call) value {
			members, names := c.members(0)
			return c.Struct(append(names, c.Names[1:]...), append(members, c.Args[1:]...))
		}},
		"ReplaceMember": takes(3, 3, func(c *Call) value {
			members, names := c.members(0)
			members[c.find(names, c.text(1))] = c.Args[2]
			return c.Struct(names, members)
		}),
		"CombineMembers": takes(1, many, func(c *Call) value {
			var all []value
			var allNames []string
			for i := range c.Args {
				members, names := c.members(i)
				all, allNames = append(all, members...), append(allNames, names...)
			}
			return c.Struct(allNames, all)
		}),
		"TryMember": takes(3, 3, func(c *Call) value {
			if _, names := yqlval.PartsOf(yqlval.Bare(c.Args[0].Type)); names != nil && !slices.Contains(names, c.text(1)) {
				return c.Args[2].As(yqlval.OrNullIf(c.Args[2].Type, c.Args[0]))
			}
			members, names := c.members(0)
			return members[c.find(names, c.text(1))]
		}),
		"StructMembers": takes(1, 1, func(c *Call) value {
			_, names := c.members(0)
			var texts []value
			for _, name := range slices.Sorted(slices.Values(names)) {
				texts = append(texts, yqlval.Const(yqlval.String, row.String(name)))
			}
			return asList(c.with(texts...))
		}),
		"ChooseMembers":      takes(2, 2, func(c *Call) value { return c.keepMembers(c.existing(c.texts(1)), true) }),
		"RemoveMember":       takes(2, 2, func(c *Call) value { return c.keepMembers(c.existing([]string{c.text(1)}), false) }),
		"RemoveMembers":      takes(2, 2, func(c *Call) value { return c.keepMembers(c.existing(c.texts(1)), false) }),
		"ForceRemoveMember":  takes(2, 2, func(c *Call) value { return c.keepMembers([]string{c.text(1)}, false) }),
		"ForceRemoveMembers": takes(2, 2, func(c *Call) value { return c.keepMembers(c.texts(1), false) }),
	}
}

func (c *Call) members(i int) (members []value, names []string) {
	if _, isStruct := c.Args[i].Type.(schema.Struct); !isStruct {
		c.refuse(c.Args[i])
	}
	return yqlval.Members(c.Args[i])
}

func (c *Call) find(names []string, name string) int {
	at := slices.Index(names, name)
	if at < 0 {
		c.Failf("Member not found: %.100s", name)
	}
	return at
}

// existing returns some names, each of which the first argument must have.
func (c *Call) existing(wanted []string) []string {
	_, names := c.members(0)
	for _, name := range wanted {
		c.find(names, name)
	}
	return wanted
}

// texts returns an argument that must be a constant list of strings.
func (c *Call) texts(i int) (texts []string) {
	for _, item := range yqlval.Items(c.constant(i, yqlval.ListOf(yqlval.String))) {
		texts = append(texts, item.Bytes())
	}
	return texts
}

// keepMembers returns the first argument with only the members that are listed, or only those that are not.
func (c *Call) keepMembers(list []string, listed bool) value {
	members, names := c.members(0)
	var kept []value
	var keptNames []string
	for i, name := range names {
		if slices.Contains(list, name) == listed {
			kept, keptNames = append(kept, members[i]), append(keptNames, name)
		}
	}
	return c.Struct(keptNames, kept)
}
