"""The shell on a bucket of a server on loopback. RAGGED_SHELL names the binary."""

import logging
import os
import subprocess

import boto3
import pytest
from moto.server import ThreadedMotoServer


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture(scope="module")
def s3(endpoint):
    client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b")
    client.create_bucket(Bucket="data")
    return client


@pytest.fixture
def shell(endpoint, tmp_path):
    environment = {
        "HOME": str(tmp_path),
        "AWS_ENDPOINT": endpoint,
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "a",
        "AWS_SECRET_ACCESS_KEY": "b",
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def run(sql):
        command = [os.environ["RAGGED_SHELL"], "-q", "--format", "csv", "-c", sql]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize("table", ["'s3://data/edges.csv'", "read_csv('s3://data/edges.csv')"])
def test_a_text_file_is_downloaded_once(s3, shell, caplog, table):
    s3.put_object(Bucket="data", Key="edges.csv", Body=b"src;dst\r\n2;3\r\n1;2\r\n")
    with caplog.at_level(logging.INFO, "werkzeug"):
        sql = f"SELECT node FROM graph_toposort({table}); SELECT count(*) AS n FROM {table}"
        assert shell(sql) == "node\n1\n2\n3\nn\n2\n"
    assert sum("GET /data/edges.csv" in message for message in caplog.messages) == 1


def test_a_folder_is_written_and_read(s3, shell):
    rows = "SELECT value AS n, value % 2 AS part FROM range(4)"
    assert shell(f"COPY ({rows}) TO 's3://data/out/' STORED AS PARQUET PARTITIONED BY (part)") == "count\n4\n"
    assert shell("SELECT sum(n) AS total FROM 's3://data/out/' WHERE part = 1") == "total\n4\n"
    assert shell("SELECT sum(n) AS total FROM 's3://data/out/part=0/*.parquet'") == "total\n2\n"


def test_a_failed_copy_leaves_the_old_object(s3, shell):
    s3.put_object(Bucket="data", Key="kept.csv", Body=b"a\n7\n")
    assert "Cast error" in shell("COPY (SELECT CAST(v AS INT) FROM (VALUES ('1'), ('x')) t(v)) TO 's3://data/kept.csv'")
    assert s3.get_object(Bucket="data", Key="kept.csv")["Body"].read() == b"a\n7\n"


def test_a_missing_object_is_an_error(s3, shell):
    assert "s3://data/none.csv" in shell("SELECT * FROM 's3://data/none.csv'")
