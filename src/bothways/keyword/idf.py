"""BM25's weight for a term, which every back end has to agree on."""

from typing import Any

import numpy as np


def inverse_frequency(frequencies: Any, passages: int) -> Any:
    """Lucene's form, which stays positive for a term that most passages have."""
    return np.log(1.0 + (passages - frequencies + 0.5) / (frequencies + 0.5))
