"""Makes catalog/lake/testdata/iceberg: tables from which Spark has deleted rows in each way that Iceberg has.

    interop/run script lake/iceberg_fixtures.py

Each archive holds one table's folder, and rows.txt, which is what Spark itself reads of it.
"""

import json
import tempfile
import uuid
import zipfile
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession
from spark_session import hadoop_catalog, iceberg_session

OUT = Path(__file__).parents[2] / "catalog/lake/testdata/iceberg"

COLUMNS = """id BIGINT, city STRING, price DECIMAL(20, 2), at TIMESTAMP, score DOUBLE,
    tags ARRAY<STRING>, counts MAP<STRING, INT>, owner STRUCT<name: STRING, age: INT>"""

# The same text as the Go test makes of a row.
AS_TEXT = """concat_ws('|', id, coalesce(city, '-'), price, unix_micros(at), tags[1], counts['k'],
    coalesce(owner.name, '-'), coalesce(owner.age, '-'))"""


def rows(first: int, end: int) -> str:
    """Returns a query of the rows with these ids."""
    return f"""SELECT id, element_at(array('Oslo', 'Rome', NULL), int(id % 3) + 1), (id - 10) * 1000.25,
        timestamp_micros(1706778797000001 + id * 3600000000), if(id = 7, double('NaN'), id / 2),
        array('t', concat('t', id)), map('k', int(id)),
        if(id % 10 = 9, NULL, named_struct('name', concat('n', id % 5), 'age', int(id % 4)))
        FROM range({first}, {end})"""


def delete_equal(spark: SparkSession, name: str, columns: list[str], keys: list[Any], **options: Any) -> None:
    """Commits a file of equality deletes, which Spark's SQL never writes.

    The options are the file's format, and its partition. With none, the file applies to every partition.
    """
    gateway: Any = spark.sparkContext._gateway
    iceberg = gateway.jvm.org.apache.iceberg
    table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
    ids = gateway.new_array(gateway.jvm.int, len(columns))
    for i, column in enumerate(columns):
        ids[i] = table.schema().findField(column).fieldId()
    schema = table.schema().select(columns)
    kind = iceberg.FileFormat.fromString(options.get("format", "parquet"))
    builder = getattr(iceberg.data, "GenericFileWriterFactory$Builder")(table)
    factory = builder.deleteFileFormat(kind).equalityFieldIds(ids).equalityDeleteRowSchema(schema).build()

    def record(struct: Any, values: tuple[Any, ...]) -> Any:
        made = iceberg.data.GenericRecord.create(struct)
        for i, value in enumerate(values):
            made.set(i, record(struct.fields()[i].type(), value) if isinstance(value, tuple) else value)
        return made

    partition = options.get("partition", ())
    spec = next(s for s in table.specs().values() if s.fields().size() == len(partition))
    file = table.io().newOutputFile(kind.addExtension(f"{table.location()}/data/{uuid.uuid4()}"))
    writer = factory.newEqualityDeleteWriter(
        iceberg.encryption.EncryptedFiles.plainAsEncryptedOutput(file),
        spec,
        record(spec.partitionType(), partition) if partition else None,
    )
    for key in keys:
        writer.write(record(schema.asStruct(), key))
    writer.close()
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit()


def create(spark: SparkSession, name: str, partitions: str, properties: dict[str, str]) -> None:
    settings = {f"write.{verb}.mode": "merge-on-read" for verb in ("delete", "update")} | properties
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in settings.items())
    spark.sql(f"CREATE TABLE {name} ({COLUMNS}) USING iceberg {partitions} TBLPROPERTIES ({listed})")


def by_position(spark: SparkSession, name: str, properties: dict[str, str]) -> None:
    create(spark, name, "PARTITIONED BY (city)", properties)
    spark.sql(f"INSERT INTO {name} {rows(0, 20)}")
    spark.sql(f"INSERT INTO {name} {rows(20, 40)}")
    spark.sql(f"DELETE FROM {name} WHERE id % 7 = 1")
    spark.sql(f"UPDATE {name} SET price = price + 0.01 WHERE id IN (3, 24)")


def by_equality(spark: SparkSession, name: str) -> None:
    create(spark, name, "", {})
    spark.sql(f"ALTER TABLE {name} ADD COLUMN gone INT")
    spark.sql(f"ALTER TABLE {name} ADD PARTITION FIELD city")
    spark.sql(f"INSERT INTO {name} SELECT *, int(id % 11) FROM ({rows(0, 40)})")
    delete_equal(spark, name, ["gone"], [(5,)])
    delete_equal(spark, name, ["owner.name", "owner.age"], [(("n2", 2),), ((None, None),)], partition=("Oslo",))
    delete_equal(spark, name, ["city", "gone"], [(None, 8), ("Rome", 2)], format="avro")
    # These rows are newer than the deletes that match them.
    spark.sql(f"INSERT INTO {name} SELECT *, 5 FROM ({rows(41, 44)})")
    text = f"SELECT {AS_TEXT} FROM {name} ORDER BY id"
    spark.createDataFrame(spark.sql(text).collect(), "line STRING").createOrReplaceTempView("read_before")
    spark.sql(f"ALTER TABLE {name} DROP COLUMN gone")


def pack(spark: SparkSession, warehouse: Path, name: str, query: str = "") -> None:
    """Archives the files of a table, but for its older metadata."""
    folder = warehouse / "db" / name
    newest = f"v{(folder / 'metadata/version-hint.text').read_text()}.metadata.json"
    lines = [row[0] for row in spark.sql(query or f"SELECT {AS_TEXT} FROM lake.db.{name} ORDER BY id").collect()]
    with zipfile.ZipFile(OUT / f"{name}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        archive.writestr("rows.txt", "\n".join(lines) + "\n")
        archive.writestr(f"table/metadata/{newest}", json.dumps(json.loads((folder / "metadata" / newest).read_text())))
        for file in sorted(folder.rglob("[!.]*.*")):
            if file.is_file() and file.suffix != ".json":
                archive.write(file, Path("table") / file.relative_to(folder))


def main() -> None:
    OUT.mkdir(exist_ok=True)
    tables = {
        "positions": {"write.delete.granularity": "partition"},
        "positions_avro": {"write.delete.format.default": "avro"},
        "positions_orc": {"write.format.default": "orc"},
        "vectors": {"format-version": "3"},
    }
    with tempfile.TemporaryDirectory() as folder, iceberg_session(hadoop_catalog(Path(folder))) as spark:
        warehouse = Path(folder)
        by_equality(spark, "lake.db.equality")
        pack(spark, warehouse, "equality", "SELECT * FROM read_before")
        for name, properties in tables.items():
            by_position(spark, f"lake.db.{name}", properties)
            pack(spark, warehouse, name)


if __name__ == "__main__":
    main()
