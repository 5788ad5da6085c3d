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
    }

    def run(sql, **changes):
        command = [os.environ["RAGGED_SHELL"], "-q", "--format", "csv", "-c", sql]
        done = subprocess.run(
            command, env=environment | changes, cwd=tmp_path, capture_output=True, text=True, check=False
        )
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


def test_options_stand_in_for_the_environment(s3, shell, endpoint):
    s3.create_bucket(Bucket="other")
    options = f"OPTIONS ('aws.endpoint' '{endpoint}', 'aws.allow_http' 'true', 'format.delimiter' ';')"
    sql = f"""
        COPY (SELECT 4 AS a, 5 AS b) TO 's3://data/options.csv' {options};
        CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 's3://data/options.csv' {options};
        SELECT a + b AS total FROM t"""
    assert shell(sql, AWS_ENDPOINT=f"{endpoint}/other") == "count\n1\ntotal\n9\n"
    assert s3.get_object(Bucket="data", Key="options.csv")["Body"].read() == b"a;b\n4;5\n"


def test_a_public_object_is_read_with_no_key_and_over_http(s3, shell, endpoint):
    s3.put_object(Bucket="data", Key="public.csv", Body=b"a\n7\n", ACL="public-read")
    assert shell("SELECT * FROM 's3://data/public.csv'", AWS_SKIP_SIGNATURE="true") == "a\n7\n"
    assert shell(f"SELECT * FROM '{endpoint}/data/public.csv'") == "a\n7\n"


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT * FROM 'ftp://data/a.csv'", "cannot reach ftp://"),
        ("COPY (SELECT 1) TO 's3://data/a.csv' OPTIONS ('aws.regoin' 'x')", "'regoin' is not valid"),
        ("COPY (SELECT 1) TO 's3://data/a.csv' OPTIONS ('gcp.bucket' 'x')", "start with 'aws.'"),
        ("COPY (SELECT 1) TO 'a.csv' OPTIONS ('aws.region' 'x')", "is for a bucket"),
    ],
)
def test_a_wrong_place_or_option_is_named(shell, sql, cause):
    assert cause in shell(sql)
