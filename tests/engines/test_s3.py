"""s3:// inputs against a real server, and https:// against a real TLS stack."""

import functools
import gzip
import http.server
import os
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import rules
from pyarrow import fs
from support import cvc, needs_benchmark, report, write_contract

ENDPOINT = f"http://127.0.0.1:{os.environ['S3_PORT']}"
KEYS = {"AWS_ACCESS_KEY_ID": os.environ["S3_KEY"], "AWS_SECRET_ACCESS_KEY": os.environ["S3_SECRET"]}


@pytest.fixture
def contract(tmp_path):
    return write_contract(tmp_path, [rules("n", "int64", minimum=0)])


def validate(contract, url, variables=KEYS):
    return cvc("validate", contract, url, "--format", "json", AWS_ENDPOINT_URL=ENDPOINT, **variables)


def put(s3, key, content):
    with s3.open_output_stream(f"lake/{key}", compression=None) as file:
        file.write(content)


def files(run, code=0):
    return [file["file"].removeprefix("s3://lake/") for file in report(run, code)["files"]]


@needs_benchmark
def test_the_benchmark(s3):
    fs.copy_files(os.environ["BENCH_DATA"], "lake/dirty.parquet", destination_filesystem=s3)
    result = report(validate(os.environ["BENCH_CONTRACT"], "s3://lake/dirty.parquet"), 1)
    assert (result["rows"], result["failure_count"]) == (6_001_215, 6_673)


def test_keys_prefixes_and_globs(s3, contract):
    s3.create_dir("lake/sales/empty")
    for key in ["sales/a b+é%.csv", "sales/[x].csv", "sales/deep/c.csv", "sales-old/d.csv"]:
        put(s3, key, b"n\n1\n")
    put(s3, "sales/e.csv.gz", gzip.compress(b"n\n1\n"))
    for key in ["sales/_SUCCESS", "sales/.a.crc", "sales/_temporary/f.csv"]:
        put(s3, key, b"n\n-1\n")
    everything = ["sales/[x].csv", "sales/a b+é%.csv", "sales/deep/c.csv", "sales/e.csv.gz"]
    assert files(validate(contract, "s3://lake/sales")) == files(validate(contract, "s3://lake/sales/")) == everything
    assert files(validate(contract, "s3://lake/sales/[x].csv")) == everything[:1]
    assert files(validate(contract, "s3://lake/sales/*.csv")) == everything[:2]
    assert files(validate(contract, "s3://lake/sales/**/*.csv")) == everything[:3]
    for url in ["s3://lake/sale", "s3://lake/sales/*.json", "s3://no-such-bucket/x.csv"]:
        run = validate(contract, url)
        assert run.returncode == 2 and url in run.stderr


def test_a_listing_of_several_pages(s3, contract):
    keys = ["many/-first.csv", *(f"many/_{number}" for number in range(1000)), "many/last.csv"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: put(s3, key, b"n\n1\n" if key.endswith(".csv") else b""), keys))
    assert files(validate(contract, "s3://lake/many/")) == [keys[0], keys[-1]]


def test_hive_partitions(s3, tmp_path):
    for day in ["1", "9"]:
        pq.write_table(pa.table({"n": [1, 2]}), f"lake/hive/day={day}/part.parquet", filesystem=s3)
    contract = write_contract(tmp_path, [rules("n", "int64"), rules("day", "int32", maximum=5)])
    assert report(validate(contract, "s3://lake/hive"), 1)["failure_count"] == 2


@pytest.mark.parametrize(("kind", "log"), [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json")])
def test_table_formats_are_refused(s3, contract, kind, log):
    pq.write_table(pa.table({"n": [1]}), f"lake/{kind}/data/part.parquet", filesystem=s3)
    put(s3, f"{kind}/{log}", b"{}")
    for below in ["", "/data/", "/data/*.parquet", "/data/part.parquet"]:
        run = validate(contract, f"s3://lake/{kind}{below}")
        assert run.returncode == 2 and f"{kind} table" in run.stderr


def test_credentials(s3, contract, tmp_path):
    put(s3, "one.csv", b"n\n1\n")
    wrong = validate(contract, "s3://lake/one.csv", KEYS | {"AWS_SECRET_ACCESS_KEY": "hush"})
    assert wrong.returncode == 2 and "403" in wrong.stderr
    assert "hush" not in wrong.stderr and KEYS["AWS_ACCESS_KEY_ID"] not in wrong.stderr
    profile = tmp_path / "credentials"
    profile.write_text("[work]\n" + "".join(f"{name.lower()} = {value}\n" for name, value in KEYS.items()))
    variables = {"AWS_PROFILE": "work", "AWS_SHARED_CREDENTIALS_FILE": str(profile)}
    assert files(validate(contract, "s3://lake/one.csv", variables)) == ["one.csv"]


def test_https(contract, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    request += " -addext basicConstraints=critical,CA:FALSE"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    pq.write_table(pa.table({"n": [1, -1]}), tmp_path / "t.parquet")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/t.parquet"
        trusted, untrusted = validate(contract, url, {"SSL_CERT_FILE": str(certificate)}), validate(contract, url, {})
        server.shutdown()
    assert report(trusted, 1)["failure_count"] == 1
    assert untrusted.returncode == 2 and "certificate" in untrusted.stderr
