"""Connections to the servers that .ci/engines starts."""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-any-generics

import os
import socket
import time
import uuid
from types import SimpleNamespace

import duckdb
import psycopg
import pytest
from pyarrow import fs
from pyspark.sql import SparkSession
from support import SPARK_URL


def patiently(connect):
    deadline = time.monotonic() + 180
    while True:
        try:
            return connect()
        except (OSError, psycopg.OperationalError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


@pytest.fixture
def duck():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET TimeZone = 'America/New_York'")
        yield connection


def postgres_url(database):
    return f"postgresql://cvc@127.0.0.1:{os.environ['POSTGRES_PORT']}/{database}"


@pytest.fixture
def postgres():
    """A transaction that is rolled back."""
    with patiently(lambda: psycopg.connect(postgres_url("postgres"))) as connection:
        connection.execute("SET TimeZone = 'Pacific/Auckland'")
        yield connection
        connection.rollback()


@pytest.fixture
def database():
    """A new PostgreSQL database for cvc to connect to, whose defaults would mislead SQL that leant on them."""
    name = f"test_{uuid.uuid4().hex}"
    with patiently(lambda: psycopg.connect(postgres_url("postgres"), autocommit=True)) as server:
        server.execute(f"CREATE DATABASE {name}")
        with psycopg.connect(postgres_url(name), autocommit=True) as connection:
            for setting in ["TimeZone = 'Pacific/Auckland'", "DateStyle = 'German'", "extra_float_digits = -5"]:
                server.execute(f"ALTER DATABASE {name} SET {setting}")
            yield SimpleNamespace(url=postgres_url(name), connection=connection, execute=connection.execute)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def spark():
    patiently(lambda: socket.create_connection(("127.0.0.1", int(os.environ["SPARK_PORT"]))).close())
    session = SparkSession.builder.remote(SPARK_URL).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def s3():
    """The server, with a bucket named `lake`."""
    server = fs.S3FileSystem(
        access_key=os.environ["S3_KEY"],
        secret_key=os.environ["S3_SECRET"],
        region="us-east-1",
        scheme="http",
        endpoint_override=f"127.0.0.1:{os.environ['S3_PORT']}",
        allow_bucket_creation=True,
    )

    def first_write():
        server.create_dir("lake")
        with server.open_output_stream("lake/ready.txt") as file:
            file.write(b"ready")

    patiently(first_write)
    return server
