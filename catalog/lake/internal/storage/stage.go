package storage

import (
	"encoding/json"

	"github.com/google/uuid"
)

// StagePrefix starts the names under which an append keeps its files until they are in place.
const StagePrefix = "_append-"

// NewStageID returns an id for [Stage.ID].
func NewStageID() string { return uuid.Must(uuid.NewV7()).String() }

// IsStageID reports whether a text has the form of such an id. A shorter one could be a part of any name.
func IsStageID(text string) bool {
	parsed, _ := uuid.Parse(text)
	return parsed.String() == text
}

// EncodeTargets returns the stored form of the names that the files of a stage are to get.
func EncodeTargets(targets []string) []byte {
	list := make([][]byte, len(targets)) // as bytes, which JSON keeps whatever they are
	for i, target := range targets {
		list[i] = []byte(target)
	}
	data, _ := json.Marshal(list) // plain data cannot fail
	return data
}

// DecodeTargets undoes [EncodeTargets].
func DecodeTargets(data []byte) ([]string, error) {
	var list [][]byte
	if err := json.Unmarshal(data, &list); err != nil {
		return nil, err
	}
	targets := make([]string, len(list))
	for i, target := range list {
		targets[i] = string(target)
	}
	return targets, nil
}
