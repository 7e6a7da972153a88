import subprocess
import sys

import bothways


def test_the_public_names_are_these():
    errors = {name for name in bothways.__all__ if name.endswith(("Error", "Warning"))}
    assert all(issubclass(getattr(bothways, name), bothways.BothwaysError | Warning) for name in errors)
    assert {getattr(bothways, name).__name__ for name in set(bothways.__all__) - errors} == {
        *("Index", "Document", "Hit", "Comparison", "Explanation", "SyncReport", "CheckReport"),
        *("Encoder", "CrossEncoder", "RRF", "Rerank", "BM25Okapi", "analyze", "check", "compact", "copy", "rrf"),
    }


def test_importing_loads_nothing_heavy():
    code = (
        "import sys; from bothways import *; print({'numba', 'onnxruntime', 'tokenizers', 'torch'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
