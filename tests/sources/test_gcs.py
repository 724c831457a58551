"""Google Cloud Storage, on a mock of its XML API that lists two objects to a page."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from support import orders

TOKEN = "a-token-for-the-mock"


class Bucket(BaseHTTPRequestHandler):
    def do_GET(self):
        url, folder = urlsplit(self.path), self.server.folder
        file = folder / unquote(url.path).removeprefix("/lake").lstrip("/")
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.answer(403, f"<Error><Code>AccessDenied</Code>{self.headers['Authorization']}</Error>".encode())
        elif file == folder:
            self.answer(200, self.listing(dict(parse_qsl(url.query))).encode())
        elif not file.is_file():
            self.answer(404, b"")
        elif self.headers["Range"]:
            content, (first, last) = file.read_bytes(), map(int, self.headers["Range"][len("bytes=") :].split("-"))
            self.answer(206, content[first : last + 1], {"Content-Range": f"bytes {first}-{last}/{len(content)}"})
        else:
            self.answer(200, file.read_bytes())

    do_HEAD = do_GET

    def listing(self, query):
        folder = self.server.folder
        after = query.get("continuation-token", query.get("start-after", ""))
        keys = sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())
        keys = [key for key in keys if key.startswith(query.get("prefix", "")) and key > after]
        time = "<LastModified>2026-03-01T00:00:00Z</LastModified>"
        page = [
            f"<Contents><Key>{k}</Key><Size>{(folder / k).stat().st_size}</Size>{time}</Contents>" for k in keys[:2]
        ]
        if len(keys) > 2:
            page.append(f"<IsTruncated>true</IsTruncated><NextContinuationToken>{keys[1]}</NextContinuationToken>")
        return f"<ListBucketResult>{''.join(page)}</ListBucketResult>"

    def answer(self, status, body, headers=None):
        self.send_response(status)
        usual = {"Content-Length": len(body), "ETag": '"1"', "Last-Modified": "Sun, 01 Mar 2026 00:00:00 GMT"}
        for name, value in {**usual, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET" and body:
            self.wfile.write(body)


@pytest.fixture
def lake(cli, tmp_path):
    """The folder whose files are the objects of `gs://lake`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.folder = tmp_path / "lake"
        server.folder.mkdir()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cli.variables = {"STORAGE_EMULATOR_HOST": f"127.0.0.1:{server.server_port}", "GOOGLE_OAUTH_ACCESS_TOKEN": TOKEN}
        yield server.folder
        server.shutdown()


def test_a_prefix_is_listed_to_its_last_page(cli, lake):
    (lake / "t").mkdir()
    for number in range(5):
        pq.write_table(orders([number]), lake / f"t/{number}.parquet")
    assert cli.ids("gs://lake/t") == [0, 1, 2, 3, 4]
    assert cli.ids("gs://lake/t/[13].parquet") == [1, 3]


@pytest.mark.parametrize("key", ["t", "a b/t%20", ""])
def test_a_delta_table_is_read_to_its_last_commit(cli, lake, key):
    for number in range(4):
        write_deltalake(lake / "written", orders([number]), mode="append")
    DeltaTable(lake / "written").delete("id = 1")
    (lake / key).mkdir(parents=True, exist_ok=True)
    for entry in list((lake / "written").iterdir()):
        entry.rename(lake / key / entry.name)
    assert cli.ids(f"gs://lake/{key}") == [0, 2, 3]


@pytest.mark.skipif("CVC_FULL" not in os.environ, reason="CVC_FULL is not set")
def test_an_iceberg_table_is_read_from_the_bucket_that_it_was_copied_to(cli, lake, tmp_path):
    catalog = SqlCatalog("test", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}/written")
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.orders", orders([1]).schema)
    table.append(orders([1, 2]))
    table.delete("id = 1")
    (tmp_path / "written/shop/orders").rename(lake / "t")
    current = os.path.basename(table.metadata_location)
    cli.binary = os.path.abspath(os.environ["CVC_FULL"])
    assert cli.ids(f"gs://lake/t/metadata/{current}") == [2]
    (lake / "t/metadata/version-hint.text").write_text(current)
    assert cli.ids("gs://lake/t") == [2]


def test_a_refused_token_is_not_shown(cli, lake):
    cli.variables["GOOGLE_OAUTH_ACCESS_TOKEN"] = "hush"
    message = cli.refusal("gs://lake/t")
    assert "403" in message and "hush" not in message
