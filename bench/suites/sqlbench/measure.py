"""Times queries on both engines, checks the answers and keeps the score."""

import contextlib
import hashlib
import re
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from . import answers, cache
from .engines import CAP, PATIENCE, Duck, Failure, Miniyt, Run

RUNS, RUNS_SECONDS = 3, 3.0  # A query is repeated until either is reached.
TIMED_ROWS = 5_000  # A larger result is timed as a checksum, so that transfer is not what is measured.
CHECKED_ROWS = 50_000  # Of a larger result the checksum and the least rows are compared.
NOISE_SECONDS, WORST_RATIO = 0.02, 2.0


def repeat(action: Callable[[], Run]) -> list[Run]:
    runs = [action()]
    while len(runs) < RUNS and sum(run.seconds for run in runs) < RUNS_SECONDS:
        runs.append(action())
    return runs


def fastest(runs: list[Run]) -> float:
    return min(run.seconds for run in runs)


@dataclass
class Score:
    ratios: dict[str, float] = field(default_factory=dict)
    incorrect: list[str] = field(default_factory=list)
    slow: list[str] = field(default_factory=list)

    def add(self, name: str, ours: float, theirs: float, problem: str) -> None:
        if not self.ratios:
            print(f"{'query':26}{'miniyt ms':>11}{'DuckDB ms':>11}{'ratio':>9}  answer")
        ratio = self.ratios[name] = ours / theirs
        if problem:
            self.incorrect.append(name)
        if ours > NOISE_SECONDS and ratio > WORST_RATIO:
            self.slow.append(name)
        note = " ".join(problem.split())[:160] or "ok"
        print(f"{name:26}{ours * 1e3:11.1f}{theirs * 1e3:11.1f}{ratio:9.2f}  {note}", flush=True)

    def finish(self, goal: float) -> int:
        """Prints the last lines and returns the exit code."""
        if self.incorrect:
            print("not correct:", *self.incorrect)
        if self.slow:
            print(f"over {NOISE_SECONDS * 1e3:g} ms and worse than {WORST_RATIO:g}x:", *self.slow)
        count, mean = len(self.ratios), statistics.geometric_mean(self.ratios.values())
        worst = max(self.ratios, key=self.ratios.__getitem__)
        print(
            f"correct {count - len(self.incorrect)}/{count}, geometric mean {mean:.2f}, "
            f"worst {self.ratios[worst]:.2f} ({worst})"
        )
        return int(bool(self.incorrect or self.slow or mean > goal))


def renamed(sql: str, width: int) -> str:
    return f"({sql}) AS q ({', '.join(f'c{k}' for k in range(width))})"


def positions(width: int) -> str:
    return ", ".join(str(k + 1) for k in range(width))


def checksum(sql: str, types: list[str]) -> str:
    """Folds a result into one row that needs every column."""

    def fold(column: str, kind: str) -> str:
        if kind.startswith("DECIMAL"):
            return f"sum({column})"
        return f"sum(CAST({column} AS DOUBLE))" if re.search("INT|DOUBLE|FLOAT", kind) else f"max({column})"

    folds = ", ".join(fold(f"c{k}", kind) for k, kind in enumerate(types))
    return f"SELECT count(*), {folds} FROM {renamed(sql, len(types))}"


@dataclass
class Pair:
    miniyt: Miniyt
    duck: Duck

    def run(self, queries: Mapping[str, str], score: Score, explain: bool = False) -> None:
        for name, sql in queries.items():
            if explain:
                self.explain(name, sql)
            score.add(name, *self.measure(sql))

    def explain(self, name: str, sql: str) -> None:
        print(f"-- {name}", sql, "-- DuckDB's plan", sep="\n")
        print(*(row[-1] for row in self.duck.query("EXPLAIN " + sql).rows), "-- miniyt's plan", sep="\n")
        try:
            for row in self.miniyt.query(sql, prefix="EXPLAIN ").rows:
                print(*(answers.convert(value, "") for value in row))
        except Failure as failure:
            print(failure)

    def measure(self, sql: str) -> tuple[float, float, str]:
        """Returns miniyt's seconds, DuckDB's, and what is the matter with the answer, if anything."""
        count = self.duck.query(f"SELECT count(*) FROM ({sql})").rows[0][0]
        types = [row[1] for row in self.duck.query(f"DESCRIBE {sql}").rows]
        timed = sql if count <= TIMED_ROWS else checksum(sql, types)
        theirs = repeat(lambda: self.duck.query(timed))
        try:
            ours = repeat(lambda: self.miniyt.query(timed))
            wrong = self.difference(timed, [run.rows for run in ours], theirs[0].rows)
            if not wrong and timed != sql:
                least = f"SELECT * FROM {renamed(sql, len(types))} ORDER BY {positions(len(types))} LIMIT 1000"
                shown = sql if count <= CHECKED_ROWS else least
                wrong = self.difference(shown, [self.miniyt.query(shown, PATIENCE).rows], self.duck.query(shown).rows)
        except Failure as failure:
            return CAP, fastest(theirs), f"FAILED: {failure}"
        return fastest(ours), fastest(theirs), wrong and f"WRONG: {wrong}"

    def difference(self, sql: str, results: list[answers.Rows], theirs: answers.Rows) -> str:
        """Compares in order. As ties may explain a difference, it then asks again with every tie broken."""
        differing = [rows for rows in results if answers.difference(rows, theirs)]
        if not differing:
            return ""
        body, limit = re.findall(r"(?is)^(.*?)(\s+LIMIT\s+\d+(?:\s+OFFSET\s+\d+)?)?$", sql)[0]
        for rows in differing:
            if (not limit or len(rows) != len(theirs)) and (wrong := answers.difference_in_any_order(rows, theirs)):
                return wrong
        starts = (found.start() for found in re.finditer(r"(?i)\bORDER\s+BY\b", body))
        ordered = any(body.count("(", 0, start) == body.count(")", 0, start) for start in starts)
        if not ordered and not limit:
            return ""
        total = f"{body}{',' if ordered else ' ORDER BY'} {positions(len(theirs[0]))}{limit}"
        return answers.difference(self.miniyt.query(total, PATIENCE).rows, self.duck.query(total).rows)


@contextlib.contextmanager
def engines(binary: Path, data: Path, memory: str, reload: bool = True) -> Iterator[Pair]:
    """Loads a folder's Parquet files into both engines, beside the folder. Each new binary loads them again."""
    files = sorted(data.glob("*.parquet"))
    theirs, ours = data.with_name("duckdb"), data.with_name("miniyt")
    version = " ".join(str(file.stat().st_mtime_ns) for file in files)
    duck_seconds = cache.once(theirs, lambda out: Duck.load(files, out), f"{duckdb.__version__} {version}")
    version = f"{hashlib.sha256(binary.read_bytes()).hexdigest()} {version}"
    try:
        seconds = cache.once(ours, lambda out: Miniyt.load(binary, files, out), version if reload else None)
    except Failure as failure:
        sys.exit(f"miniyt cannot load the tables: {failure}")
    print(
        f"load, when last done: miniyt {seconds:.1f} s, DuckDB {duckdb.__version__} {duck_seconds:.1f} s, "
        f"ratio {seconds / duck_seconds:.2f}",
        flush=True,
    )
    with contextlib.closing(Miniyt(binary, ours, memory)) as miniyt, contextlib.closing(Duck(theirs, memory)) as duck:
        yield Pair(miniyt, duck)
