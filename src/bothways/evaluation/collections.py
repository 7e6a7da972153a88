"""A judged collection in BEIR's layout: corpus.jsonl, queries.jsonl and qrels/<split>.tsv."""

import hashlib
import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bothways.documents import to_record
from bothways.errors import BothwaysWarning, InputError
from bothways.evaluation.files import File, at, json_objects, streamed_lines
from bothways.evaluation.judgements import GivenJudgements, Judgements, read_judgements
from bothways.evaluation.queries import Queries, read_queries

DEFAULT_SPLIT = "test"


@dataclass(frozen=True)
class Collection:
    corpus: Path
    queries: Queries  # only those that have judgements
    judgements: Judgements

    def documents(self) -> Iterator[dict[str, Any]]:
        """Each with `id`, `title`, `text` and `metadata`, read as they are asked for."""
        seen, repeats = set(), []
        for place, given in json_objects(streamed_lines(self.corpus)):
            with at(place):
                if given.get("id", given.get("_id")) is None:
                    raise InputError('it has no "_id"')
                document = to_record({**given, "id": given.get("_id", given.get("id"))}).document()
            document.metadata.pop("_id", None)
            if document.id in seen:
                repeats.append(place)
            seen.add(document.id)
            yield {"id": document.id, "title": document.title, "text": document.text, "metadata": document.metadata}
        if repeats:
            message = f"Documents that replace an earlier one of their id: {len(repeats):,}, the first at {repeats[0]}"
            warnings.warn(message, BothwaysWarning, stacklevel=2)

    def checksum(self) -> str:
        with self.corpus.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def read_collection(
    folder: File,
    split: str | None = None,
    *,
    queries: File | Mapping[Any, str] | None = None,
    judgements: GivenJudgements | None = None,
) -> Collection:
    """`split` defaults to test, or to the only one. `queries` and `judgements` replace the folder's own."""
    root = Path(os.path.expanduser(folder)).resolve()
    if not (corpus := root / "corpus.jsonl").is_file():
        problem = "it has no corpus.jsonl" if root.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a collection in BEIR's layout: {problem}")
    graded = read_judgements(_split_file(root, split) if judgements is None else judgements)
    return Collection(corpus, *judged(read_queries(root / "queries.jsonl" if queries is None else queries), graded))


def judged(queries: Queries, judgements: Judgements) -> tuple[Queries, Judgements]:
    """The queries that have both a text and judgements."""
    kept = Queries()
    kept.update((id, text) for id, text in queries.items() if id in judgements)
    kept.vectors = queries.vectors
    if not kept:
        raise InputError(
            f"No query has a judgement. The queries have ids such as {list(queries)[:3]}, "
            f"and the judgements name {list(judgements)[:3]}"
        )
    if textless := [id for id in judgements if id not in queries]:
        message = f"Judged queries that have no text are left out: {len(textless):,}, such as {textless[0]!r}"
        warnings.warn(message, BothwaysWarning, stacklevel=3)
    return kept, {id: judgements[id] for id in kept}


def _split_file(root: Path, split: str | None) -> Path:
    splits = {path.stem: path for path in sorted((root / "qrels").glob("*.tsv"))}
    if not splits:
        if split is None and (root / "qrels.tsv").is_file():
            return root / "qrels.tsv"
        raise InputError(f"{root} has no judgements: expected qrels/{split or DEFAULT_SPLIT}.tsv")
    name = split or (next(iter(splits)) if len(splits) == 1 else DEFAULT_SPLIT)
    if name not in splits:
        raise InputError(f"{root} has no split {name!r}. Choose a split from: {', '.join(splits)}")
    return splits[name]
