"""The cross-encoder, which reads a query and a text together to score the pair."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bothways.models import hub, runtime

DEFAULT_CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class CrossEncoder:
    """A callable `(query, texts) -> logits`. The model is fetched and loaded on first use, and shared."""

    def __init__(self, name: str | Path = DEFAULT_CROSS_ENCODER, precision: str = "int8", *, device: str = "cpu"):
        runtime.check_options(precision, device)
        self.name = hub.full_name(name, owner="cross-encoder")
        self.precision, self.device = precision, device

    def __repr__(self) -> str:
        return f"CrossEncoder({self.name!r}, precision={self.precision!r})"

    @property
    def model(self) -> runtime.Model:
        return runtime.load(self.name, None, self.precision, self.device, scoring=True)

    def __call__(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty(0, np.float32)
        logits = self.model.run([(query, text) for text in texts])
        # A two-class head scores relevance as the log odds of its second class.
        return logits[:, 0] if logits.shape[1] == 1 else logits[:, -1] - logits[:, 0]
