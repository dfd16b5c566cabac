"""Delta Lake tables that the package deltalake writes, each with what it reads of them."""

import random
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped]
from deltalake import DeltaTable, write_deltalake
from histories import History, State

from lake_fixtures import SCHEMA, TYPES, by_id, sample

STORAGE = {"dataLakeType": "deltalake"}
FIRST_VERSION = -1  # the id of version 0


def random_by_deltalake(folder: Path, seed: int, steps: int = 12) -> History:
    """Random changes by deltalake, which needs no JVM."""
    r = random.Random(seed)
    partitions = r.choice([["name"], [], ["flag", "day"]])

    def rows(start: int) -> pa.Table:
        return pa.Table.from_pylist([sample(i) for i in range(start, start + r.randint(2, 6))], SCHEMA)

    def read() -> State:
        return State(TYPES, by_id(DeltaTable(folder).to_pyarrow_table()))

    write_deltalake(folder, rows(0), partition_by=partitions)
    past = {}
    for step in range(1, steps + 1):
        table = DeltaTable(folder)
        past[table.version() or FIRST_VERSION] = read()
        some = f"id % {r.randint(2, 5)} = {r.randint(0, 1)}"
        match r.randrange(9):
            case 0:
                table.delete(some)
            case 1:
                table.update({"small": str(step)}, predicate=some)
            case 2:
                table.optimize.compact()
            case 3:
                write_deltalake(folder, rows(10 * step), mode="overwrite")
            case 4 if table.version() > 0:
                table.restore(r.randrange(table.version()))
            case _:
                write_deltalake(folder, rows(10 * step), mode="append")
        if r.randrange(3) == 0:
            DeltaTable(folder).create_checkpoint()
    return History(folder, STORAGE, read(), partitions, past)
