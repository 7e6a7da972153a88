"""The indexes that commands keep in the user's cache: one for each set of sources and settings."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bothways.cache import cache_folder

LABEL, INDEX = "label.json", "index"
NAME_CHARACTERS = 16
FREE_SETTINGS = ("synonyms", "k1", "b")  # an index answers to any value of these, on any device


@dataclass(frozen=True)
class CachedIndex:
    """A folder that holds an index, and a label that says what it was built from."""

    folder: Path

    @classmethod
    def of(cls, sources: Sequence[Path], recipe: Mapping[str, Any]) -> "CachedIndex":
        """Make its folder, or mark it as just used."""
        built_in = {name: value for name, value in recipe.items() if name not in (*FREE_SETTINGS, "device")}
        label = json.dumps({"sources": sorted(map(str, sources)), "settings": built_in}, sort_keys=True, default=repr)
        folder = cache_folder("indexes") / hashlib.sha256(label.encode()).hexdigest()[:NAME_CHARACTERS]
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / LABEL).write_text(label, "ascii")
        return cls(folder)

    @classmethod
    def all(cls) -> Iterator["CachedIndex"]:
        return (cls(label.parent) for label in sorted(cache_folder("indexes").glob(f"*/{LABEL}")))

    @property
    def location(self) -> Path:
        return self.folder / INDEX

    def describe(self) -> dict[str, Any]:
        label = self.folder / LABEL
        try:
            origin = json.loads(label.read_bytes())
        except ValueError:  # its writer was killed, or is at work
            origin = {"sources": [], "settings": {}}
        size = sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())
        used = label.stat().st_mtime
        return {"name": self.folder.name, "location": str(self.location), "bytes": size, "used": used, **origin}

    def remove(self) -> None:
        shutil.rmtree(self.folder)
