package jobstats

// Description says what a statistic measures.
type Description struct {
	Text string `yson:"description"`
	Unit string `yson:"unit"`
}

// Descriptions returns those of the built-in statistics, by path. In a path, * is the number of an output.
func Descriptions() map[string]Description {
	all := map[string]Description{
		"time/total":                        {"The time from the job's start to its end", "ms"},
		"time/prepare":                      {"The time until the job's process started", "ms"},
		"time/exec":                         {"The time from then to the job's end", "ms"},
		"data/input/unmerged_row_count":     {"The rows read, before versions are merged", "rows"},
		"data/input/unmerged_data_weight":   {"The weight of the data read, before versions are merged", "bytes"},
		"data/input/not_fully_consumed":     {"1 if the process left some of its input unread", ""},
		"user_job/cpu/user":                 {"The processor time of the process in user mode", "ms"},
		"user_job/cpu/system":               {"The processor time of the process in the kernel", "ms"},
		"user_job/pipes/input/bytes":        {"What was sent to the standard input", "bytes"},
		"user_job/pipes/output/*/bytes":     {"What the process wrote to the descriptor of an output", "bytes"},
		"user_job/pipes/total_output/bytes": {"What the process wrote to the descriptors of all outputs", "bytes"},
	}
	for path, verb := range map[string]string{"data/input/": "read", "data/output/*/": "written"} {
		all[path+"row_count"] = Description{"The rows " + verb, "rows"}
		all[path+"chunk_count"] = Description{"The chunks " + verb, "pieces"}
		all[path+"data_weight"] = Description{"The weight of the data " + verb, "bytes"}
		all[path+"uncompressed_data_size"] = Description{"The size of the data " + verb + ", without compression", "bytes"}
		all[path+"compressed_data_size"] = Description{"The size of the data " + verb + ", as it is stored", "bytes"}
	}
	return all
}
