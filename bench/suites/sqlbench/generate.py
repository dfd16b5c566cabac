"""Repeatable generated rows, among them an imitation of ClickBench's table."""

from pathlib import Path

import duckdb

from .engines import connect, quoted


def generator() -> duckdb.DuckDBPyConnection:
    """Returns a DuckDB with draws by row and salt: unit in [0, 1); pick, even, and skew, log-uniform, in 1..n."""
    db = connect()
    db.execute("""
        CREATE MACRO bits(i, s) AS (hash(i::BIGINT * 1009 + s) >> 1)::BIGINT;
        CREATE MACRO unit(i, s) AS bits(i, s) / 2 ** 63;
        CREATE MACRO pick(i, s, n) AS (bits(i, s) % n::BIGINT + 1)::INT;
        CREATE MACRO skew(i, s, n) AS floor((n + 1) ** unit(i, s))::INT""")
    return db


TEXT_MACROS = """
    CREATE MACRO word(i, s) AS md5((skew(i, s, 50000))::TEXT)[:pick(i, s + 1, 7) + 2];
    CREATE MACRO words(i) AS translate(concat_ws(' ', word(i, 1), word(i, 3), word(i, 5)), '0123456789', 'оеаинтсрвл');
    CREATE MACRO link(i) AS 'http://' || if(unit(i, 7) < .3, 'www.', '')
        || if(unit(i, 8) < .002, 'google.com', 'site' || skew(skew(i, 9, 99999), 1, 9999) || '.ru')
        || '/' || word(i, 10) || '/' || i || '?ref=' || repeat(md5(i::TEXT), pick(i, 12, 3))"""

# The columns that queries look into, with about the real shares of empty values and the constants that are sought.
HITS = {
    "WatchID": "bits(i, 20)",
    "CounterID": "counter",
    "EventDate": "moment",
    "UserID": "if(who = 99, 435090932899640449, bits(who, 1))",
    "ClientIP": "bits(who // 2, 2) % 4294967000 - 2147483000",
    "RegionID": "skew(who, 3, 9000)",
    "URL": "link(page)",
    "Referer": "if(unit(i, 21) < .19, '', link(source))",
    "Title": "words(page // 2) || if(unit(page, 22) < .003, ' Google ', ' - ') || words(page // 50)",
    "URLHash": "if(page = 2, 2868770270353813622, bits(page, 23))",
    "RefererHash": "if(source = 1, 3594120000172545465, bits(source, 24))",
    "SearchPhrase": "if(search, words(phrase), '')",
    "SearchEngineID": "if(search, skew(i, 25, 90), 0)",
    "AdvEngineID": "if(unit(i, 26) < .0063, skew(i, 27, 18), 0)",
    "TraficSourceID": "skew(i, 28, 10) - 2",
    "MobilePhoneModel": "if(unit(who, 4) < .056, 'model' || skew(who, 5, 160), '')",
    "MobilePhone": "if(unit(who, 4) < .056, skew(who, 6, 40), 0)",
    "ResolutionWidth": "1000 + 23 * skew(who, 7, 60)",
    "WindowClientWidth": "600 + skew(who, 8, 1400)",
    "WindowClientHeight": "400 + skew(who, 9, 700)",
}


def hits(file: Path, rows: int, columns: list[tuple[str, str]]) -> None:
    """Writes page views with these columns and types, in the order of the real set."""

    def long_tail(salt: int, share: float) -> str:
        return f"if(unit(i, {salt}) < .6, skew(i, {salt + 1}, {rows * share}), pick(i, {salt + 2}, {rows * share}))"

    def filler(kind: str, salt: int) -> str:
        if kind in ("TEXT", "VARCHAR"):
            return f"if(unit(i, {salt}) < .9, '', 'v' || skew(i, {salt + 200}, 999))"
        return {"TIMESTAMP": "moment", "SMALLINT": f"unit(i, {salt}) < .07"}.get(kind, f"skew(who, {salt}, 99999)")

    views = f"""
        SELECT i, if(unit(i, 1) < .1, skew(i, 2, {rows / 5}), pick(i, 3, {rows / 5})) AS who,
            {long_tail(4, 0.3)} AS page, {long_tail(7, 0.3)} AS source, {long_tail(10, 0.2)} AS phrase,
            unit(i, 13) < .13 AS search, if(unit(i, 14) < .01, 62, 100 + pick(skew(i, 15, 6500), 1, 200000)) AS counter,
            TIMESTAMP '2013-07-01' + to_seconds(pick(i, 16, 31 * 86400 - 1)) AS moment
        FROM range({rows}) r(i) ORDER BY counter, moment::DATE, who, moment, i"""
    items = [
        f"({HITS.get(name) or filler(kind, salt)})::{kind} AS {name}" for salt, (name, kind) in enumerate(columns, 100)
    ]
    with generator() as db:
        db.execute(TEXT_MACROS)
        db.execute(f"COPY (SELECT {', '.join(items)} FROM ({views})) TO {quoted(file)}")
