#!/usr/bin/env python3
"""Times miniyt against DuckDB on TPC-H, TPC-DS, ClickBench or our own reports, and checks every answer.

Needs Python 3.11 to 3.14 and, the first time, PyPI. DuckDB, the generators and the query texts
are installed under the cache folder; the texts belong to others and must not be committed.
ClickBench runs on generated rows that imitate its data set.

Both engines get two threads and the same text.
DuckDB is set to miniyt's rules for integer division, division by zero and the order of nulls.
A DECIMAL must be exact, and a DOUBLE right to nine digits. The fastest of up to three runs
counts. A query that fails, or runs past 10 s, counts as 10 s. A result of over 5,000 rows is
timed as a checksum of its columns.

The exit code is 0 only if every answer is correct, the geometric mean of miniyt's time over
DuckDB's is within the goal, and no query that takes miniyt over 20 ms has a ratio above 2.
"""

import argparse
import sys
from pathlib import Path

from sqlbench import cache

SCALES = {"tpch": 1.0, "tpcds": 1.0, "clickbench": 5e6, "reports": 1.0}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=SCALES)
    parser.add_argument("scale", nargs="?", type=float, help="scale factor (1), or rows for clickbench (5e6)")
    parser.add_argument("--binary", type=Path, required=True, metavar="PATH", help="the miniyt to measure")
    parser.add_argument(
        "-k",
        dest="only",
        action="append",
        default=[],
        metavar="QUERY",
        help="run only this query, as in 6 or q6, and print its text and plans; may be repeated",
    )
    parser.add_argument(
        "--cache",
        type=Path,
        default=cache.default("sqlsuites"),
        metavar="DIR",
        help="folder for packages and data, about 6 GB for all suites (%(default)s)",
    )
    parser.add_argument("--memory", default="8GiB", help="each engine's limit, as in 1GiB (%(default)s)")
    parser.add_argument("--goal", type=float, default=1.0, help="highest geometric mean that passes (%(default)s)")
    parser.add_argument("--no-reload", action="store_true", help="keep the tables that an earlier binary loaded")
    parser.add_argument("--answers-only", action="store_true", help="fail only for an answer that is not correct")
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} is not a file")
    if args.scale is not None and args.scale <= 0:
        parser.error("the scale must be above 0")
    root = cache.enter(args.cache)

    from sqlbench import measure, suites  # They need the packages that enter has installed.

    suite = suites.SUITES[args.suite](root, args.scale or SCALES[args.suite])
    wanted = ["q" + name.lower().removeprefix("q") for name in args.only]
    if unknown := [name for name in wanted if name not in suite.queries]:
        parser.error(f"{args.suite} has q1 to q{len(suite.queries)}, and no {unknown[0]}")
    queries = {name: suite.queries[name] for name in wanted or suite.queries}
    score = measure.Score()
    with measure.engines(args.binary.resolve(), suite.data, args.memory, reload=not args.no_reload) as pair:
        pair.run(queries, score, explain=bool(wanted))
    code = score.finish(args.goal)
    return int(bool(score.incorrect)) if args.answers_only else code


if __name__ == "__main__":
    sys.exit(main())
