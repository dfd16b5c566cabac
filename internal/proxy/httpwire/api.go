package httpwire

import (
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yson"
)

// API is a version of the HTTP API, and a [command.Dialect].
type API command.Version

// The versions that are served.
const (
	V3 = API(command.V3)
	V4 = API(command.V4)
)

// APIFor returns the version in which to send cmd: that of its parts if it is a batch, and else the
// newest that has it.
func APIFor(cmd command.Command) API {
	if batch, ok := cmd.(*command.ExecuteBatch); ok && batch.Dialect == V3 {
		return V3
	}
	if command.InfoOf(cmd).Only == command.V3 {
		return V3
	}
	return V4
}

// Find returns the command that has a name in this version, or nil.
func (v API) Find(name string) *command.Info { return command.Find(command.Version(v), name) }

// Names returns the names of a command in this version, the main one first, or none.
func (v API) Names(info *command.Info) []string { return info.Names(command.Version(v)) }

// Output returns the kind of output that this version lists for a command.
func (v API) Output(info *command.Info) command.Kind {
	if v == V3 && v.answersNothing(info.New()) {
		return command.Null
	}
	return info.Output
}

func (v API) answersNothing(cmd command.Command) bool {
	if _, silent := cmd.(*command.UpdateOperationParameters); silent {
		return true // in v4 too, where a cluster still lists a structured output
	}
	switch cmd.Answer().(type) {
	case *command.Empty, *command.Committed:
		return v == V3
	}
	return false
}

// unwraps reports whether the answer of cmd goes without the wrapper of [command.Info.Unwrap].
func (v API) unwraps(cmd command.Command) bool {
	if reading, ok := cmd.(interface{ Bare() bool }); ok && reading.Bare() {
		return true
	}
	return v == V3 && command.InfoOf(cmd).Unwrap != ""
}

// MarshalAnswer returns the structured result of cmd in binary YSON, or nil if this version
// answers nothing.
func (v API) MarshalAnswer(cmd command.Command) (yson.RawValue, error) {
	if v.answersNothing(cmd) {
		return nil, nil
	}
	if create, ok := cmd.(*command.Create); ok && v == V3 { // its only key is named by what it made
		return yson.MarshalFormat(create.Result.ID(), yson.FormatBinary)
	}
	answer, err := yson.MarshalFormat(cmd.Answer(), yson.FormatBinary)
	if err != nil || !v.unwraps(cmd) {
		return answer, err
	}
	var wrapper map[string]yson.RawValue
	err = yson.Unmarshal(answer, &wrapper)
	return wrapper[command.InfoOf(cmd).Unwrap], err
}

// UnmarshalAnswer is the inverse of [API.MarshalAnswer].
func (v API) UnmarshalAnswer(cmd command.Command, answer yson.RawValue) error {
	if len(answer) == 0 || !v.unwraps(cmd) {
		return command.UnmarshalAnswer(cmd, answer)
	}
	wrapper := map[string]yson.RawValue{command.InfoOf(cmd).Unwrap: answer}
	wrapped, err := yson.MarshalFormat(wrapper, yson.FormatBinary)
	if err != nil {
		return err
	}
	return command.UnmarshalAnswer(cmd, wrapped)
}
