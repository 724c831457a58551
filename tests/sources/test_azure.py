"""Azure Blob Storage, on Azurite."""

import base64
import json
import os
import re
import subprocess
from datetime import UTC, datetime, timedelta

import pyarrow.parquet as pq
import pytest
from azure.storage.blob import BlobServiceClient, generate_container_sas
from deltalake import DeltaTable, write_deltalake
from support import DAY, ID, orders

KEY = base64.b64encode(b"a key for the loopback server").decode()


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    address = ["--blobHost", "127.0.0.1", "--blobPort", "0"]
    options = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"]
    environment = {"PATH": os.environ["PATH"], "AZURITE_ACCOUNTS": f"shop:{KEY}"}
    command, folder = [os.environ["AZURITE"], *address, *options], tmp_path_factory.mktemp("azurite")
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            announced = (re.search(r"listens on (http://\S+)", line) for line in server.stdout)
            yield next(filter(None, announced))[1] + "/shop"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def connection_string(endpoint, tmp_path_factory):
    """Fills the private container `lake`, and the public one `open`."""
    folder = tmp_path_factory.mktemp("lake")
    for day, ids in [(1, [1, -2]), (2, [3])]:
        (folder / f"files/day=2026-03-0{day}").mkdir(parents=True)
        pq.write_table(orders(ids).drop_columns("day"), folder / f"files/day=2026-03-0{day}/part 0.parquet")
    (folder / "files/_SUCCESS").touch()
    (folder / "é+%.csv").write_text("id\n1\n-2\n")
    write_deltalake(folder / "delta", orders([1, -2]), partition_by=["day"])
    DeltaTable(folder / "delta").create_checkpoint()
    DeltaTable(folder / "delta").delete("id < 0")

    text = f"AccountName=shop;AccountKey={KEY};BlobEndpoint={endpoint}"
    with BlobServiceClient.from_connection_string(text) as service:
        for container in [
            service.create_container("lake"),
            service.create_container("open", public_access="container"),
        ]:
            for file in filter(os.path.isfile, folder.rglob("*")):
                container.upload_blob(str(file.relative_to(folder)), file.read_bytes())
    return text


@pytest.fixture
def anonymous(cli, endpoint, connection_string):
    cli.variables = {"AZURE_STORAGE_ACCOUNT": "shop", "AZURE_STORAGE_SERVICE_ENDPOINT": endpoint}
    return cli


@pytest.mark.parametrize(
    ("url", "rows"),
    [
        ("az://lake/é+%.csv", 2),
        ("az://lake/files", 3),
        ("az://lake/files/*01/*.parquet", 2),
        ("abfss://lake@shop.dfs.core.windows.net/files/", 3),
        ("wasbs://lake@shop.blob.core.windows.net/files/day=2026-03-01/part 0.parquet", 2),
    ],
)
def test_an_object_a_prefix_and_a_glob(cli, connection_string, url, rows):
    cli.variables = {"AZURE_STORAGE_CONNECTION_STRING": connection_string}
    report = cli.validate([ID], url, code=1)
    assert (report["rows"], report["failure_count"]) == (rows, 1)


def test_a_delta_table(cli, connection_string):
    cli.variables = {"AZURE_STORAGE_CONNECTION_STRING": connection_string}
    assert cli.validate([ID, DAY], "az://lake/delta")["rows"] == 1
    assert cli.ids("az://lake/delta/", "--at-version", 0) == [-2, 1]
    assert "Delta table" in cli.refusal("az://lake/delta/day=2026-03-01")


def test_a_contract_names_its_server(cli, connection_string, tmp_path):
    cli.variables = {"AZURE_STORAGE_CONNECTION_STRING": connection_string}
    location = "az://shop.blob.core.windows.net/lake/delta"
    contract = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": "t", "version": "1.0.0", "status": "active"}
    contract["servers"] = [{"server": "lake", "type": "azure", "location": location, "format": "delta"}]
    contract["schema"] = [{"name": "t", "properties": [{"name": "id", "logicalType": "integer"}]}]
    (tmp_path / "c.yaml").write_text(json.dumps(contract))
    assert "in 1 row" in cli.run("validate", "c.yaml", "--server", "lake").stdout


def test_a_signature_reads_until_it_expires(anonymous):
    def signature(hours):
        expiry = datetime.now(UTC) + timedelta(hours=hours)
        return generate_container_sas("shop", "lake", KEY, permission="rl", expiry=expiry)

    anonymous.variables["AZURE_STORAGE_SAS_TOKEN"] = signature(1)
    assert anonymous.ids("az://lake/files") == [-2, 1, 3]
    anonymous.variables["AZURE_STORAGE_SAS_TOKEN"] = signature(-1)
    for url in ["az://lake/files", "az://lake/delta"]:
        message = anonymous.refusal(url)
        assert "403" in message and "sig=" not in message


def test_without_a_key_only_a_public_container_is_read(anonymous):
    assert anonymous.ids("az://open/files") == [-2, 1, 3]
    assert "AZURE_STORAGE_KEY" in anonymous.refusal("az://lake/files")


def test_a_wrong_key_and_a_missing_object_are_told_apart(anonymous):
    anonymous.variables["AZURE_STORAGE_KEY"] = base64.b64encode(b"another key").decode()
    assert "check the credentials" in anonymous.refusal("az://lake/files")
    anonymous.variables["AZURE_STORAGE_KEY"] = KEY
    assert "no object matches" in anonymous.refusal("az://lake/absent.csv")
    assert "ContainerNotFound" in anonymous.refusal("az://absent/files")
