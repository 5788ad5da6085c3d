"""The manual's recipes, with each table as another library's data frame."""

import re
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from datafusion_ragged import Session

PAGE = (Path(__file__).parents[2] / "docs/recipes.md").read_text()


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
