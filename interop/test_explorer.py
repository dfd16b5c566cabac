"""The explorer in headless Chromium. MINIYT_SCREENSHOTS names a directory to save its pages in."""

import json
import os
import shutil
import urllib.request
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from miniyt_pytest import serve

MARKUP = "<img src=x onerror=alert(1)>ünï"
CITIES = ["Oslo", "Lima", "Kyoto", "Accra", "Perth", "Quito", "Riga"]
expect.set_options(timeout=30_000)


@pytest.fixture
def miniyt_flags():
    return ["--shell-jobs"]


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "install Chromium, or name it in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, miniyt, request):
    """A page that fails its test on a script error, a dialog or a request to another server."""
    context = browser.new_context(viewport={"width": 1200, "height": 730})
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda r: r.url.startswith(miniyt.url) or faults.append(r.url))
    page.visit = lambda name, **parameters: page.goto(f"{miniyt.url}/ui/#{name}?{urlencode(parameters)}")
    yield page
    if directory := os.environ.get("MINIYT_SCREENSHOTS"):
        page.screenshot(path=f"{directory}/{request.node.name}.png")
    context.close()
    assert faults == []


def cell(page, text):
    return page.get_by_role("cell", name=text, exact=True)


def type_into(page, label, text):
    """Replaces the text of a field by real keys, which `fill` does not send."""
    page.get_by_label(label).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)
    expect(page.get_by_label(label)).to_have_value(text)


def run_query(page, sql):
    type_into(page, "SQL", sql)
    page.keyboard.press("Control+Enter")


def choose_view(page, name):
    page.get_by_label("View").click()
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def write_sales(client, count):
    schema = [{"name": "id", "type": "int64"}, {"name": "city", "type": "utf8"}, {"name": "amount", "type": "double"}]
    client.create("table", "//home/sales", attributes={"schema": schema})
    rows = ({"id": 2**62 + i, "city": CITIES[i * i % 13 % 7], "amount": i % 90 + 0.5} for i in range(count))
    client.write_table("//home/sales", rows)


def test_stored_strings_stay_text(page, yt_client):
    yt_client.set("//home/app", {MARKUP: MARKUP})
    yt_client.set("//home/app/@note", MARKUP)
    page.visit("tree")
    for name in "home", "app":
        page.get_by_role("link", name=name, exact=True).click()
    page.get_by_role("link", name="Attributes").click()
    expect(cell(page, MARKUP)).to_be_visible()
    page.get_by_label("Show path", exact=True).click()
    expect(cell(page, "//home/app")).to_be_visible()
    page.get_by_role("link", name="Children").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("pre")).to_have_text(MARKUP)
    expect(page.locator("h1")).to_have_text("//home/app/" + MARKUP)
    expect(page.locator("main img")).to_have_count(0)


def test_a_full_directory_is_paged_and_filtered(page, yt_client):
    yt_client.set("//home/many", {f"n{i:05}": i for i in range(50_000)})
    page.visit("tree", path="//home/many")
    expect(page.get_by_text("to 100 of 50,000")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(100)
    type_into(page, "Filter by name", "4999")
    expect(page.locator("tbody tr")).to_have_count(15)


def test_ten_million_rows_are_paged_with_exact_numbers(page, yt_client):
    write_sales(yt_client, 10_000)
    yt_client.create("table", "//home/big", attributes={"schema": yt_client.get("//home/sales/@schema")})
    yt_client.concatenate(["//home/sales"] * 1000, "//home/big")
    page.visit("tree", path="//home/big")
    type_into(page, "First item", "9999951")
    page.keyboard.press("Enter")
    expect(cell(page, str(2**62 + 9999))).to_be_visible()
    expect(page.get_by_role("button", name="Next")).to_be_disabled()


def test_dynamic_table_shows_unflushed_rows_and_its_schema(page, yt_client):
    schema = [{"name": "k", "type": "int64", "sort_order": "ascending"}, {"name": "v", "type": "any"}]
    yt_client.create("table", "//home/d]", attributes={"dynamic": True, "schema": schema})
    yt_client.mount_table("//home/d]", sync=True)
    yt_client.insert_rows("//home/d]", [{"k": k, "v": {"n": [k]}} for k in range(150)])
    page.visit("tree", path="//home/d]")
    page.get_by_role("button", name="Next").click()
    expect(cell(page, "{n=[149]}")).to_be_visible()
    page.get_by_role("link", name="Schema").click()
    expect(cell(page, "ascending")).to_be_visible()


def test_transactions_show_their_locks(page, yt_client):
    with yt_client.Transaction(attributes={"title": "nightly load"}):
        yt_client.create("document", "//home/draft")
        page.visit("transactions")
        expect(cell(page, "nightly load")).to_be_visible()
        expect(page.get_by_role("row").filter(has_text="//home/draft")).to_contain_text("exclusive")


def test_failed_operation_shows_stderr(page, yt_client):
    write_sales(yt_client, 3)
    operation = yt_client.run_map(
        "echo '<b>no luck</b>' >&2; exit 3", "//home/sales", "//home/out",
        format="json", spec={"max_failed_job_count": 1}, sync=False,
    )  # fmt: skip
    page.visit("operations")
    expect(cell(page, "failed")).to_be_visible()
    page.get_by_role("link", name=operation.id).click()
    page.get_by_role("button", name="Show stderr").click()
    expect(page.get_by_text("<b>no luck</b>", exact=True)).to_be_visible()


def test_jobs_follow_a_failing_operation(page, yt_client, tmp_path):
    write_sales(yt_client, 3)
    gate = tmp_path / "gate"
    command = f"printf early >&2; until [ -e {gate} ]; do sleep 0.1; done; printf ' lateéééé' >&2; exit 3"
    spec = {"max_failed_job_count": 1, "mapper": {"max_stderr_size": 13}}
    operation = yt_client.run_map(command, "//home/sales", "//home/out", format="json", spec=spec, sync=False)
    page.visit("operations", id=operation.id)
    page.get_by_role("button", name="Show stderr").click()
    expect(page.get_by_text("early", exact=True)).to_be_visible()
    gate.touch()
    expect(page.get_by_text("early lateé", exact=True)).to_be_visible()
    expect(page.get_by_text("Cut at 13 bytes")).to_be_visible()
    expect(cell(page, "failed")).to_have_count(2)
    expect(cell(page, "running")).to_have_count(0)


def test_times_and_decimals_show_as_the_command_prints_them(page, yt_client):
    money = {"type_name": "decimal", "precision": 20, "scale": 2}
    members = [{"name": "on", "type": "date32"}, {"name": "paid", "type": money}]
    types = {
        "day": "date32", "moment": "timestamp64", "second": "datetime", "span": "interval", "price": money,
        "nested": {"type_name": "list", "item": {"type_name": "struct", "members": members}},
    }  # fmt: skip
    yt_client.create("table", "//home/t", attributes={"schema": [{"name": n, "type_v3": t} for n, t in types.items()]})
    rows = [
        (19753, 1706695200_500000, 1706695200, 90_000_500_000, "123456789012345678.90", [{"on": 1, "paid": "0.50"}]),
        (-1, -1, 0, -60_000_000, "-12.30", []),
    ]
    lines = "\n".join(json.dumps(dict(zip(types, row, strict=True))) for row in rows)
    yt_client.write_table("//home/t", lines.encode(), format="<decimal_mode=text>json", raw=True)
    shown = [
        "2024-01-31", "2024-01-31 10:00:00.5", "2024-01-31 10:00:00", "1 day 01:00:00.5", "123456789012345678.90",
        "[{on=1970-01-02; paid=0.50}]",
        "1969-12-31", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "-00:01:00", "-12.30", "[]",
    ]  # fmt: skip
    page.visit("tree", path="//home/t")
    expect(page.locator("td")).to_have_text(shown)
    page.get_by_role("link", name="Query").click()
    run_query(page, "SELECT * FROM [//home/t]")
    expect(page.locator("td")).to_have_text(shown)
    run_query(page, "SELECT price, moment FROM [//home/t] WHERE price < 0")
    expect(page.locator("td")).to_have_count(2)
    choose_view(page, "Bars")
    expect(page.locator("svg")).to_have_attribute("aria-label", "price by moment")
    expect(page.locator("svg rect title")).to_have_text("1969-12-31 23:59:59.999999: -12.30")


def test_columns_keep_their_order(page, yt_client):
    yt_client.write_table("//home/t", b'{"region":"north","2024":5,"2023":{"9":1,"1":2}}', format="json", raw=True)
    page.visit("tree", path="//home/t")
    expect(page.locator("th")).to_have_text(["region", "2024", "2023"])
    expect(cell(page, "{9=1; 1=2}")).to_be_visible()
    page.visit("query")
    run_query(page, """SELECT 'north' AS region, 5 AS "2024", 4 AS "2023" """)
    expect(page.locator("th")).to_have_text(["region", "2024", "2023"])
    choose_view(page, "Line")
    expect(page.locator("svg")).to_have_attribute("aria-label", "2023 by region")


def test_long_text_is_cut_between_characters(page, yt_client):
    yt_client.write_table("//home/t", [{"text": "a" + "é" * 1500, "mixed": "é".encode() + b"\xff"}])
    yt_client.write_file("//home/f", ("a" + "é" * 40_000).encode())
    page.visit("tree", path="//home/t")
    expect(page.locator("td")).to_have_text(["a" + "é" * 999 + "…", "é\\xff"])
    page.visit("tree", path="//home/f")
    expect(page.locator("pre")).to_have_text("a" + "é" * 32_767)


def test_catalog_shows_old_versions(page, miniyt):
    for method, path, column in ("POST", "", "first"), ("PUT", "/visits", "second"):
        columns = [{"name": column, "type": "STRING", "nullable": True}]
        body = json.dumps({"tableName": "visits", "tableType": "MAPPING", "columns": columns}).encode()
        url = f"{miniyt.url}/v1/database/default/table{path}"
        urllib.request.urlopen(urllib.request.Request(url, body, method=method))
    page.visit("catalog")
    for name in "default", "visits", "Versions", "version 0":
        page.get_by_role("link", name=name).click()
    expect(cell(page, "first")).to_be_visible()


def test_query_only_reads_and_draws_a_chart(page, yt_client):
    write_sales(yt_client, 5000)
    page.visit("query")

    def run(sql):
        type_into(page, "SQL", sql)
        page.get_by_role("button", name="Run").click()

    run("CREATE TABLE [//home/copy] AS SELECT * FROM [//home/sales]")
    expect(page.get_by_role("alert")).to_be_visible()
    assert not yt_client.exists("//home/copy")
    run("SELECT * FROM [//home/sales]")
    expect(page.get_by_text("The first 1,000 rows")).to_be_visible()
    run("SELECT city, sum(amount) AS revenue\nFROM [//home/sales]\nGROUP BY city\nORDER BY revenue DESC")
    expect(cell(page, "Oslo")).to_be_visible()
    choose_view(page, "Bars")
    expect(page.locator("svg rect")).to_have_count(len({i * i % 13 % 7 for i in range(13)}))


def test_tokens_and_acls_hold(browser, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("root any\nguest visitor-token\n")
    with serve("--tokens", str(tokens)) as cluster:
        client = cluster.client()
        client.create("map_node", "//home/private", attributes={"inherit_acl": False})
        schema = [{"name": "id", "type": "int64", "sort_order": "ascending"}, {"name": "pay", "type": "int64"}]
        acl = [{"action": "deny", "subjects": ["guest"], "permissions": ["read"], "columns": ["pay"]}]
        for name in "static", "dynamic":
            client.create(
                "table", f"//home/{name}", attributes={"schema": schema, "acl": acl, "dynamic": name == "dynamic"}
            )
        client.write_table("//home/static", [{"id": 1, "pay": 2}])
        client.mount_table("//home/dynamic", sync=True)
        client.insert_rows("//home/dynamic", [{"id": 1, "pay": 2}])
        address = f"{cluster.url}/ui/#tree?path=//home/private"
        assert browser.new_context().request.get(address).status == 401
        page = browser.new_context(http_credentials={"username": "", "password": "visitor-token"}).new_page()
        page.goto(address)
        expect(page.locator("#user")).to_have_text("guest")
        expect(page.get_by_role("alert")).to_contain_text("Access denied")
        page.get_by_role("link", name="Catalog").click()
        expect(page.get_by_role("link", name="default")).to_be_visible()
        for name in "static", "dynamic":
            page.goto(f"{cluster.url}/ui/#tree?path=//home/{name}")
            expect(page.locator("h1")).to_contain_text(name)
            expect(page.get_by_text("closed to you are not shown: pay.")).to_be_visible()
            expect(page.locator("td")).to_have_text(["1"])
        page.close()
