"""Warnings about what is allowed, but is probably not what the caller meant."""

import difflib
import warnings
from collections.abc import Iterable

from bothways.backends.protocol import Backend, View
from bothways.documents import FILE_FIELD
from bothways.errors import BothwaysWarning
from bothways.filters.tree import OWN_FIELDS
from bothways.models.encoder import MULTILINGUAL_ENCODER, Encoder
from bothways.models.readability import cannot_read

NEAR = 0.74  # difflib's ratio; two swapped letters in four have 0.75


def on_fields(view: View, names: Iterable[str]) -> None:
    """Warn of a field that no document has, but that is a near spelling of one."""
    known = view.field_names()
    for name in names:
        if name not in known and name not in OWN_FIELDS:
            folded = {field.casefold(): field for field in known if field != FILE_FIELD}
            for close in difflib.get_close_matches(name.casefold().removeprefix("metadata."), folded, 1, NEAR):
                message = f"No document has the field {name!r}. Did you mean {folded[close]!r}?"
                warnings.warn(message, BothwaysWarning, stacklevel=4)


def on_script(backend: Backend, view: View, encoder: object, sample: str) -> None:
    """Warn, once in an index's life, if its encoder cannot read what was added."""
    if view.settings.warned_unreadable or sample.isascii() or not isinstance(encoder, Encoder):
        return
    if cannot_read(encoder, sample):
        backend.change_settings(warned_unreadable=True)
        problem = f"{encoder.name} cannot read the script of these documents, so searches will rest on keywords"
        remedy = f"Create the index with language= or encoder={MULTILINGUAL_ENCODER!r}"
        warnings.warn(f"{problem}. {remedy}", BothwaysWarning, stacklevel=4)
