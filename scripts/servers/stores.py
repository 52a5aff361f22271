"""S3 as moto serves it, and Azure's Blob service as Azurite does.

Each has dummy keys that are given outright, so that no client looks for real ones.
"""

import base64
import os
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyarrow import fs

from servers.processes import Server, free_port, running
from servers.tools import TOOLS

AZURE_KEY = base64.b64encode(b"a key for tests").decode()


@contextmanager
def s3(folder: Path) -> Iterator[Server]:
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    connector = {
        "endpoint": endpoint,
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "access.key": "dummy",
        "secret.key": "dummy",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    }
    properties = {f"spark.hadoop.fs.s3a.{key}": value for key, value in connector.items()}
    environment = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    line = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with running(folder / "s3.log", line, port):
        urllib.request.urlopen(urllib.request.Request(f"{endpoint}/bucket", method="PUT"))
        yield Server(
            "s3a://bucket/work",
            properties | {"spark.driver.extraClassPath": f"{TOOLS}/hadoop-aws/*"},
            environment,
            folder / "s3.log",
        )


def azure_file_system(server: Server, key: str = AZURE_KEY) -> fs.FileSystem:
    """Return pyarrow's client for Azurite."""
    address = server.properties["spark.hadoop.fs.azure.abfs.endpoint"]
    return fs.AzureFileSystem(
        "account",
        account_key=key,
        blob_storage_authority=address,
        dfs_storage_authority=address,
        blob_storage_scheme="http",
        dfs_storage_scheme="http",
    )


@contextmanager
def azure(folder: Path) -> Iterator[Server]:
    port = free_port()
    connector = {
        "abfs.endpoint": f"127.0.0.1:{port}",
        "always.use.https": "false",
        "account.hns.enabled": "false",
        "fns.account.service.type": "BLOB",
        "networking.library": "JDK_HTTP_URL_CONNECTION",
        "account.key": AZURE_KEY,
    }
    properties = {f"spark.hadoop.fs.azure.{key}": value for key, value in connector.items()}
    line = [TOOLS / "azurite/node_modules/.bin/azurite-blob", "--inMemoryPersistence", "--loose"]
    line += ["--skipApiVersionCheck", "--disableTelemetry"]
    line += ["--blobHost", "127.0.0.1", "--blobPort", port]
    accounts = {"AZURITE_ACCOUNTS": f"account:{AZURE_KEY}"}
    with running(folder / "azurite.log", line, port, os.environ | accounts):
        server = Server(
            "abfs://container@account.dfs.core.windows.net/work",
            properties | {"spark.driver.extraClassPath": f"{TOOLS}/hadoop-azure/*"},
            {},
        )
        azure_file_system(server).create_dir("container")
        yield server
