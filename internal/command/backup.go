package command

// Backup streams the whole instance as of one commit.
type Backup struct {
	Call[Bytes] `yson:"-"`
}

// CheckIntegrity verifies the stored state.
type CheckIntegrity struct {
	Call[Empty] `yson:"-"`
}

func init() {
	declare[Backup](Info{Name: "backup", Heavy: true, Extra: true})
	declare[CheckIntegrity](Info{Name: "check_integrity", Heavy: true, Extra: true})
}
