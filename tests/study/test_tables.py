"""Tables as they are written, against Python's own reader."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbomi.tables import writing
from vbomi.tables.cells import text_of, unguarded

TRICKY = ["", "null", "%s", "100%", "],[", "NaN", "=1+1", " a", 'a"b', "a;b", "a\tb", "a\r\nb", "é\udc80", "-3"]
TEXTS = st.sampled_from(TRICKY) | st.text(st.characters(exclude_characters="\0"), max_size=4)
CELLS = st.one_of(st.floats(), st.integers(), TEXTS, st.booleans(), st.none(), st.floats().map(np.float64))
CELLS |= st.lists(TEXTS, max_size=2)


@pytest.mark.parametrize("separator", ",\t")
@given(rows=st.lists(st.lists(CELLS, min_size=2, max_size=5), max_size=8))
def test_every_cell_is_read_back_as_it_was(rows, separator, monkeypatch):
    monkeypatch.setattr(writing, "PAGE_CELLS", 7)
    writing.write_csv(file := io.StringIO(newline=""), rows, separator)
    found = csv.reader(io.StringIO(file.getvalue(), newline=""), delimiter=separator, skipinitialspace=True)
    for texts, row in zip(found, rows, strict=True):
        for text, cell in zip(texts, row, strict=True):
            if isinstance(cell, float):
                assert repr(float(text)) == repr(float(cell))
            else:
                assert unguarded(text) == text_of(cell)
                assert type(cell) is int or not text.startswith(("=", "+", "-", "@"))
