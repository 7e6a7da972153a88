"""A query as the arms take it."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from bothways.text.query import KeywordQuery


class Query(Struct, gc=False):
    """What each arm looks for; None for an arm that is not run."""

    text: str
    keyword: KeywordQuery | None
    vector: NDArray[np.float32] | None
    is_unreadable: bool = False  # to the encoder
