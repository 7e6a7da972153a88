import importlib
import sys

import pytest

from bothways import MissingExtraError


@pytest.mark.parametrize(
    ("module", "needed", "extra"),
    [
        ("langchain", "langchain_core", "langchain"),
        ("llama_index", "llama_index.core", "llama-index"),
        ("haystack", "haystack", "haystack"),
    ],
)
def test_the_error_says_what_to_install(module, needed, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, needed, None)
    monkeypatch.delitem(sys.modules, f"bothways.{module}", raising=False)
    with pytest.raises(MissingExtraError, match=rf"pip install .*\[{extra}\]"):
        importlib.import_module(f"bothways.{module}")
