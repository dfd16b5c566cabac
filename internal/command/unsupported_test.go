package command

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestNoParameterOfUpstreamIsLeftOut(t *testing.T) {
	text, err := os.ReadFile("testdata/upstream.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line[0] == '#' {
			continue
		}
		names := strings.Fields(line)
		info := Find(V4, names[0])
		for _, name := range names[1:] {
			idle := name[0] == '~' || slices.Contains(info.NoEffect, name)
			if !idle && !info.Takes(name) && !info.Unsupported().Has(name) {
				t.Errorf("%s neither takes nor refuses %s", info.Name, name)
			}
		}
	}
}

func TestUnsupportedParametersAreRefusedByName(t *testing.T) {
	for command, list := range unsupported {
		for _, name := range list.Names() {
			value := "7"
			for steps := strings.Split(name, "/"); len(steps) > 0; steps = steps[:len(steps)-1] {
				if step := steps[len(steps)-1]; step == "*" {
					value = "[" + value + "]"
				} else {
					value = "{" + step + "=" + value + "}"
				}
			}
			if _, err := decode(t, command, value); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s %s: %v", command, value, err)
			}
		}
	}
}

func TestIdleValuesPass(t *testing.T) {
	for _, c := range [][2]string{
		{"get_job_stderr", `{limit=0u}`},
		{"list_operations", `{enable_ui_mode="false"}`},
		{"reshard_table", `{cumulative_data_weights=[]}`},
		{"get", `{node_count_limit=#}`},
		{"read_blob_table", `{table_reader={window_size=5; sampling_rate=1.0}}`},
	} {
		if _, err := decode(t, c[0], c[1]); err != nil {
			t.Errorf("%s %s: %v", c[0], c[1], err)
		}
	}
}
