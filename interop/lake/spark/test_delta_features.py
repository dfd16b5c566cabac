"""miniyt reads the Delta Lake tables of Spark as it does, in every version."""

# ruff: noqa: F811 (an imported fixture is named again as each test's parameter)

import base64
import json
import shutil
import string
from collections.abc import Iterator

import pytest
from delta_histories import BY_SPARK, VECTORS, Table, delta_session, random_by_spark
from histories import compare, place
from pyspark.sql import SparkSession
from spark_rows import VALUES

from lake_fixtures import Lake, lake  # noqa: F401

Z85 = bytes.maketrans(
    f"{string.digits}{string.ascii_uppercase}{string.ascii_lowercase}!#$%&()*+-;<=>?@^_`{{|}}~".encode(),
    f"{string.digits}{string.ascii_letters}.-:+=^!/*?&<>()[]{{}}@%$#".encode(),
)


@pytest.fixture(scope="module")
def spark() -> Iterator[SparkSession]:
    with delta_session() as session:
        yield session


@pytest.mark.parametrize("write", BY_SPARK)
def test_feature_of_spark(lake: Lake, spark: SparkSession, write) -> None:
    compare(lake, write(spark, place(lake, "t")))


@pytest.mark.parametrize("kind", ["i", "p"])
def test_vectors_that_spark_reads_but_does_not_write(lake: Lake, spark: SparkSession, kind: str) -> None:
    written = Table(spark, place(lake, "written"), VALUES, [])
    written.create(range(9), VECTORS)
    written.run("DELETE FROM @ WHERE id % 4 = 0")
    folder = shutil.copytree(written.folder, place(lake, "t"), ignore=shutil.ignore_patterns("*.crc"))
    commit, blob = folder / "_delta_log" / f"{1:020}.json", next(folder.glob("deletion_vector_*"))
    actions = [json.loads(line) for line in commit.read_text().splitlines()]
    vector = next(action["add"]["deletionVector"] for action in actions if "add" in action)
    vector |= {"storageType": kind, "pathOrInlineDv": blob.as_uri()}
    if kind == "i":
        data = blob.read_bytes()[vector.pop("offset") + 4 :][: vector["sizeInBytes"]]
        vector["pathOrInlineDv"] = base64.b85encode(data, pad=True).translate(Z85).decode()
    commit.write_text("".join(json.dumps(action) + "\n" for action in actions))
    history = Table(spark, folder, VALUES, []).history()
    assert len(history.now.rows) == 6
    compare(lake, history)


@pytest.mark.parametrize("seed", range(2))
def test_random_history_of_spark(lake: Lake, spark: SparkSession, seed: int) -> None:
    compare(lake, random_by_spark(spark, place(lake, "t"), seed))
