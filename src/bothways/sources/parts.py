"""Share one sync among machines. Files are shared out by path, and the records of record files by id."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import xxhash

from bothways.errors import InputError
from bothways.sources.fingerprint import LATER, Fingerprint, recall
from bothways.sources.readers import format_of

MOST_PARTS = 10_000
MARK = "#"  # starts the key of one part's entry for a record file, as no absolute path does
_REPEATS = re.compile(r"(?:#\d+)+$")


class Part(NamedTuple):
    number: int  # from 1
    total: int

    @classmethod
    def of(cls, given: Any) -> "Part":
        """From "2/8" or (2, 8)."""
        text = "/".join(map(repr, given)) if isinstance(given, tuple | list) else given
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text) if isinstance(text, str) else None
        if not match or not 1 <= int(match[1]) <= int(match[2]) <= MOST_PARTS:
            raise InputError(f"part must be like 2/8, the second of eight (at most {MOST_PARTS:,}), not {given!r:.80}")
        return cls(int(match[1]), int(match[2]))

    def reads(self, path: str, source_length: int) -> bool:
        """It goes by the path below the source, so machines agree wherever they have mounted that."""
        below = path[source_length:].strip(os.sep) or os.path.basename(path)
        return self.total == 1 or is_shared(path) or self._owns(below.replace(os.sep, "/"))

    def has_record(self, path: str, id: str) -> bool:
        """A repeated id is kept as `path#id#2`. That belongs with the id itself, so one part sees the clash."""
        return self._owns(_REPEATS.sub("", id.removeprefix(f"{path}#")[:1024]))

    def _owns(self, name: str) -> bool:
        return xxhash.xxh3_64_intdigest(name.encode()) % self.total == self.number - 1

    @property
    def prefix(self) -> str:
        return f"{MARK}{self.number}/{self.total}:"


WHOLE = Part(1, 1)


def is_shared(path: str) -> bool:
    return not path.endswith(os.sep) and format_of(path).has_records


class Ledger:
    """An index's entries as one part sees them.

    Setting a path's own entry drops all its documents. So for a record file each part has an entry of its own, and
    deletes its own records. A file that was last synced in another way looks changed.
    """

    def __init__(self, stored: Mapping[str, str], part: Part) -> None:
        self._part, self._stored = part, stored
        self._marked: dict[str, list[str]] = defaultdict(list)  # by path, the keys of all parts' entries
        for key in stored:
            if key[0] == MARK:
                self._marked[key.partition(":")[2].removeprefix(LATER)].append(key)
        self.visible = self._visible() if self._marked or part != WHOLE else stored

    def _visible(self) -> dict[str, str]:
        visible = {key: text for key, text in self._stored.items() if key[0] != MARK}
        plain = [key for key in visible if key[0] != LATER and is_shared(key)] if self._part != WHOLE else []
        for path in {*self._marked, *plain}:
            keys = self._marked.get(path, [])
            known = recall(self._stored, path) or Fingerprint.parse(self._stored[keys[0]])
            visible.pop(LATER + path, None)
            visible[path] = Fingerprint("unknown", "", known.source, known.is_indexed, columns=known.columns).text()
            own = self._part.prefix
            visible |= {key.removeprefix(own): self._stored[key] for key in keys if key.startswith(own)}
        return visible

    def settle(
        self, entries: Mapping[str, str | None], kept: Collection[str], ids_of: Callable[[str], Iterable[str]]
    ) -> tuple[dict[str, str | None], list[str]]:
        """The entries to store for a write of the documents `kept`, and the ids to delete before it."""
        part, stored, stale = self._part, dict[str, str | None](), []
        for key, text in entries.items():
            if part == WHOLE or not is_shared(key):
                stored |= {key: text} | dict.fromkeys(self._marked.get(key, ()))
                continue
            stored[part.prefix + key] = text
            if key[0] != LATER:
                ids = list(ids_of(key))
                own = [id for id in ids if id not in kept and part.has_record(key, id)]
                stale += own
                marked = self._marked.get(key, [])
                if text is None and len(own) == len(ids):  # the last part to leave forgets the file
                    stored |= dict.fromkeys([key, LATER + key, *marked])
                stored |= dict.fromkeys(old for old in marked if not old.partition(":")[0].endswith(f"/{part.total}"))
        return stored, stale
