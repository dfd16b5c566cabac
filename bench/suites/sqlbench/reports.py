"""A generated online shop, and model-written queries of the kinds that reports, dashboards and funnels use."""

from pathlib import Path

from .engines import quoted
from .generate import generator

TEXTS = Path(__file__).with_name("reports.sql")

# Each table has so many rows at scale 1, and these columns, made of the row's number i.
TABLES = {
    "users": (
        300_000,
        """i + 1 AS user_id,
        'user' || i || '@' || ['mail', 'post', 'corp' || skew(i, 1, 500)][pick(i, 2, 3)] || '.example' AS email,
        'C' || skew(i, 3, 60) AS country, ['free', 'free', 'free', 'pro', 'team'][pick(i, 4, 5)] AS plan,
        DATE '2023-06-01' + pick(i, 5, 540) AS signed_up,
        if(unit(i, 6) < .3, NULL, 'campaign' || skew(i, 7, 200)) AS campaign""",
    ),
    "products": (
        20_000,
        """i + 1 AS product_id, 'Product ' || md5(i::TEXT)[:10] AS title, 'category' || skew(i, 8, 40) AS category,
        (pick(i, 9, 50000) * 0.01)::DECIMAL(10, 2) AS price""",
    ),
    "orders": (
        1_500_000,
        """i + 1 AS order_id, if(unit(i, 10) < .3, skew(i, 11, {users}), pick(i, 12, {users})) AS user_id,
        skew(i, 13, {products}) AS product_id, pick(i, 14, 4) AS quantity,
        (pick(i, 15, 90000) * 0.01)::DECIMAL(12, 2) AS amount,
        ['paid', 'paid', 'paid', 'shipped', 'refunded', 'cancelled'][pick(i, 16, 6)] AS status,
        TIMESTAMP '2024-01-01' + to_seconds(i * 31536000 // {orders} + pick(i, 17, 600)) AS placed""",
    ),
    "events": (
        5_000_000,
        """pick(i // 6, 18, {users}) AS user_id, md5((i // 6)::TEXT)[:16] AS session,
        TIMESTAMP '2024-01-01' + to_seconds(i // 6 * 6 * 15552000 // {events}
            + i % 6 * 40 + pick(i, 19, 30)) AS happened,
        ['view', 'view', 'view', 'search', 'cart', 'checkout', 'purchase'][skew(i, 20, 7)] AS kind,
        ['ios', 'android', 'web'][pick(i // 6, 21, 3)] AS device,
        '/' || ['shop', 'blog', 'help'][skew(i, 22, 3)] || '/' || skew(i, 23, 5000)
            || if(unit(i, 24) < .2, '?utm_source=s' || skew(i, 25, 20), '') AS path,
        if(unit(i, 26) < .02, NULL, 20 * 100 ** unit(i, 27)) AS latency_ms,
        [200, 200, 200, 304, 404, 500][skew(i, 28, 6)] AS code""",
    ),
}


def shop(folder: Path, scale: float) -> None:
    sizes = {name: max(1, int(rows * scale)) for name, (rows, _) in TABLES.items()}
    with generator() as db:
        for name, (_, columns) in TABLES.items():
            rows = f"SELECT {columns.format(**sizes)} FROM range({sizes[name]}) r(i)"
            db.execute(f"COPY ({rows}) TO {quoted(folder / f'{name}.parquet')}")


def texts() -> list[str]:
    return [text for text in TEXTS.read_text().split(";") if text.strip()]
