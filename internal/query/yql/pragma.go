package yql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/query/yql/syntax"
)

// settings are what pragmas change. The zero value has the defaults.
type settings struct {
	autoCommit, orderedColumns, positionalUnion   bool
	ansiIn, ansiCurrentRow, ansiRank, lenientYSON bool
	pathPrefix                                    string
	sample                                        int // the rows that give a schema to a table with none
}

// maxSample bounds yt.InferSchema.
const maxSample = 1000

// harmless has the pragmas that only tune a cluster, or ask for what holds anyway. Names are as [pragmaKey] gives them.
var harmless = strings.Fields(`warning simplecolumns coalescejoinkeysonqualifiedall ansioptionalas dqengine blockengine
	useblocks costbasedoptimizer regexusere2 flexibletypes ansiorderbylimitinunionall classicdivision compactnamedexprs
	ansiimplicitcrossjoin
	yt.pool yt.staticpool yt.pooltrees yt.tentativepooltrees yt.usedefaulttentativepooltrees yt.weight yt.auth yt.owners
	yt.maxrowweight yt.maxkeyweight yt.defaultmemorylimit yt.defaultoperationweight yt.defaultmaxjobfails yt.maxjobcount
	yt.userslots yt.datasizeperjob yt.datasizepersortjob yt.datasizepermapjob yt.datasizeperpartition yt.maxextrajobmemorytofuseoperations
	yt.querycachemode yt.querycachettl yt.querycachesalt yt.tmpfolder yt.tablestmpfolder yt.temptablesttl yt.operationspec
	yt.annotations yt.description yt.paralleloperationslimit yt.mapjoinlimit yt.mapjoinshardcount yt.lookupjoinlimit
	yt.lookupjoinmaxrows yt.joinmergetableslimit yt.joinmergeunsortedfactor yt.joinmergeforce yt.usenativeyttypes
	yt.useskiff yt.temporarycompressioncodec yt.temporaryerasurecodec yt.automerge yt.temporaryautomerge yt.publishedautomerge
	yt.minpublishedavgchunksize yt.mintempavgchunksize yt.extratmpfssize yt.hybriddqexecution yt.scriptcpu yt.pythoncpu`)

func pragmaKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func (b *binder) pragma(p *syntax.Pragma) {
	key := pragmaKey(p.Name)
	name, disabled := strings.CutPrefix(key, "disable")
	flags := map[string]*bool{
		"autocommit": &b.autoCommit, "orderedcolumns": &b.orderedColumns, "positionalunionall": &b.positionalUnion,
		"ansiinforemptyornullableitemscollections": &b.ansiIn, "ansicurrentrow": &b.ansiCurrentRow,
		"ansirankfornullablekeys": &b.ansiRank, "yson.disablestrict": &b.lenientYSON,
	}
	switch {
	case flags[name] != nil:
		*flags[name] = b.flag(p) != disabled && !p.Default
	case key == "yson.strict":
		b.lenientYSON = !b.flag(p)
	case key == "tablepathprefix":
		b.pathPrefix = b.setting(p, "")
	case key == "yt.inferschema" && p.Default:
		b.sample = 0
	case key == "yt.inferschema":
		n, err := strconv.Atoi(b.setting(p, "1"))
		if err != nil || n < 1 || n > maxSample {
			b.failf(p, "yt.InferSchema takes a number of rows from 1 to %d", maxSample)
		}
		b.sample = n
	case key == "classicdivision" && !b.flag(p), !slices.Contains(harmless, key) && !strings.HasPrefix(key, "dq."):
		b.at(p).Unsupported("PRAGMA " + p.Name)
	}
}

// setting returns the last value of a pragma. Any before it names a cluster.
func (b *binder) setting(p *syntax.Pragma, otherwise string) string {
	if len(p.Values) == 0 {
		return otherwise
	}
	return b.textOf(p.Values[len(p.Values)-1], "The value of a pragma")
}

func (b *binder) flag(p *syntax.Pragma) bool {
	on, err := strconv.ParseBool(b.setting(p, "true"))
	if err != nil {
		b.failf(p, `PRAGMA %s takes "true" or "false"`, p.Name)
	}
	return on
}
