"""An index's encoder, whether one of ours or a caller's function, with its output checked."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bothways.errors import InputError, SettingsError
from bothways.lazy import lazy
from bothways.models.encoder import Encoder
from bothways.models.probes import UNRELATED_SENTENCES
from bothways.semantic.codes import unit_vectors
from bothways.settings import StoredEncoder

EncoderFunction = Callable[[list[str]], Any]
Floats = NDArray[np.float32]

PROBES = 2
SAME_MODEL = 0.97  # the cosine between one model's vectors, in any precision and on any device

_descriptions: WeakKeyDictionary[Any, dict[Any, StoredEncoder]] = WeakKeyDictionary()


def describe(encoder: EncoderFunction) -> StoredEncoder:
    """What a new index stores about its encoder. This loads the model."""
    if not isinstance(encoder, Encoder):
        return StoredEncoder(None, None, None, None, *_probed(encoder))
    known = _descriptions.setdefault(encoder.model, {})
    if encoder.prefixes not in known:
        identity = encoder.name, encoder.precision, encoder.model.card.revision, encoder.prefixes
        known[encoder.prefixes] = StoredEncoder(*identity, *_probed(encoder))
    return known[encoder.prefixes]


def _probed(encoder: EncoderFunction) -> tuple[list[list[float]], float]:
    vectors = _run(encoder, UNRELATED_SENTENCES, allow_zero=True)
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return vectors[:PROBES].astype(np.float64).round(4).tolist(), float(cosines.mean())


def _run(function: EncoderFunction, texts: Sequence[str], allow_zero: bool) -> Floats:
    vectors = unit_vectors(function(list(texts)), "The encoder's vectors", allow_zero=allow_zero)
    if len(vectors) != len(texts):
        raise InputError(f"The encoder returned {len(vectors)} vectors for {len(texts)} texts")
    return vectors


class Embedder:
    def __init__(self, encoder: EncoderFunction, stored: StoredEncoder, verified: bool) -> None:
        self._encoder, self._stored, self._verified = encoder, stored, verified
        self.width, self.baseline = len(stored.probe[0]), stored.baseline
        self.is_ours = isinstance(encoder, Encoder)

    @lazy
    def encoder(self) -> EncoderFunction:
        """The encoder, once it has proved to be the one that the index was built with."""
        if not self._verified:
            found, probe = (
                _run(self._encoder, UNRELATED_SENTENCES[:PROBES], allow_zero=True),
                np.array(self._stored.probe),
            )
            if found.shape != probe.shape or ((found - probe) ** 2).sum(axis=1).mean() > 2 * (1 - SAME_MODEL):
                raise SettingsError(
                    f"This index was built with another model than {self._encoder!r:.200}: their vectors for the "
                    "same text differ. Open it with the original, or build a new index"
                )
        return self._encoder

    def passages(self, texts: Sequence[str]) -> Floats:
        return self._fitting(_run(self.encoder, texts, allow_zero=False))

    def queries(self, texts: Sequence[str]) -> Floats:
        """A function may have a `queries` method, as `Encoder` has. A query may get the zero vector."""
        if isinstance(self.encoder, Encoder):
            return self.encoder.queries(texts)
        return self._fitting(_run(getattr(self.encoder, "queries", self.encoder), texts, allow_zero=True))

    def _fitting(self, vectors: Floats) -> Floats:
        if vectors.shape[1] != self.width:
            raise InputError(f"The encoder returned vectors of width {vectors.shape[1]}, and earlier {self.width}")
        return vectors
