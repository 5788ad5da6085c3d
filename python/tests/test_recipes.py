"""The manual's recipes, with each table as another library's data frame."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datafusion_ragged import Session, list_diff, sql

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/recipes.md").read_text()


@pytest.mark.parametrize("convert", [pl.DataFrame, lambda table: pd.DataFrame(table.to_pydict())])
def test_frames_give_what_tables_give(convert, tmp_path, monkeypatch):
    """The shell's tests check the answers on tables against the page."""
    monkeypatch.chdir(tmp_path)
    tables, frames, compared = Session(), Session(), 0
    for statement in "".join(re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)).split(";\n")[:-1]:
        expected = tables.sql(statement).to_pylist()
        if created := re.match(r"\s*CREATE TABLE (\w+)", statement):
            frames.register(created[1], convert(tables.sql(f"SELECT * FROM {created[1]}")))
        else:
            assert frames.sql(statement).to_pylist() == expected, statement
            compared += bool(expected)
    assert compared >= 15


def recipe(title):
    """The last statement under this heading."""
    return re.search(rf"## {title}.*?```sql\n(.*?);\n```", PAGE, re.DOTALL)[1].split(";\n")[-1]


def rows(table):
    return list(zip(*table.to_pydict().values(), strict=True))


@pytest.fixture(scope="module")
def debian():
    return rows(pq.read_table(ROOT / "sql_tests/data/debian_depends.parquet"))[::5]


def test_n_grams_of_package_names(debian):
    texts = sorted({package.replace("-", " ") for package, _ in debian}, key=str.split)
    expected = [[" ".join(pair) for pair in pairwise(text.split(" "))] for text in texts]
    assert sql(recipe("N-grams"), texts=pa.table({"text": texts}))["bigrams"].to_pylist() == expected


def test_a_padded_array_of_package_names(debian):
    page, names = (ROOT / "docs/python.md").read_text(), {"pa": pa, "sql": sql, "list_diff": list_diff}
    exec(re.search(r"padded array.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    texts = [package.replace("-", " ") for package, _ in debian]
    vocabulary = ["[PAD]", "[UNK]", *(word for word, _ in Counter(" ".join(texts).split()).most_common(3000))]
    numbers = {word: number for number, word in enumerate(vocabulary)}
    expected = [[numbers.get(word, 1) for word in text.split(" ")][:3] for text in texts]
    ids, mask = names["encode"](texts, vocabulary, 3)
    assert [row[kept].tolist() for row, kept in zip(ids, mask, strict=True)] == expected and not ids[~mask].any()
    assert names["decode"](ids, vocabulary) == [" ".join(vocabulary[number] for number in row) for row in expected]


def test_changes_between_two_exports_of_dependencies(debian):
    old = {edge: len(edge[0]) for i, edge in enumerate(debian) if i % 7}
    new = {edge: None if i % 11 == 0 else len(edge[0]) for i, edge in enumerate(debian) if i % 13}
    expected = [("added", *key, units) for key, units in new.items() if key not in old]
    expected += [("changed", *key, units) for key, units in new.items() if old.get(key, units) != units]
    expected += [("removed", *key, units) for key, units in old.items() if key not in new]
    yesterday, today = (
        pl.DataFrame([(*key, units) for key, units in side.items()], ["store", "sku", "units"], orient="row")
        for side in (old, new)
    )
    assert rows(sql(recipe("The rows added"), yesterday=yesterday, today=today)) == sorted(expected)


def test_unmatched_payments_among_dependencies(debian):
    ledger = [(entry, needed, len(package)) for entry, (package, needed) in enumerate(debian)]
    bank = [line[1:] for line in ledger[::-2]]
    left, expected = Counter(bank), []
    for line in ledger:
        left[line[1:]] -= 1
        if left[line[1:]] < 0:
            expected.append(line)
    frames = {
        "ledger": pd.DataFrame(ledger, columns=["entry", "payee", "cents"]).sample(frac=1, random_state=0),
        "bank": pd.DataFrame(bank, columns=["payee", "cents"]),
    }
    assert rows(sql(recipe("Payments with"), **frames)) == expected
