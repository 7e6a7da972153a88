"""Syncing files: how busy the encoder is kept, what an unchanged folder costs, and what huge inputs do."""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks import data
from benchmarks.harness import Table, Target, seconds
from bothways import Encoder, Index

MEMORY_CAP = 2 << 30
GITIGNORE = "".join(f"*.kind{n}\nbuild{n}/\n" for n in range(50))


def run(quick: bool) -> list[Table]:
    with tempfile.TemporaryDirectory() as scratch:
        return [measure(Path(scratch) / measure.__name__, quick) for measure in (manuals, unchanged, huge)]


class TimedEncoder(Encoder):
    busy, passages = 0.0, 0

    def __call__(self, texts: Sequence[str]) -> Any:
        begun = time.perf_counter()
        vectors = super().__call__(texts)
        self.busy, self.passages = self.busy + time.perf_counter() - begun, self.passages + len(texts)
        return vectors


def manuals(folder: Path, quick: bool) -> Table:
    every = 1500 if quick else 64
    files = sorted(path for path in data.tree().rglob("*") if path.is_file() and not path.is_symlink())
    sample = random.Random(0).sample(
        [path for path in files if "-doc" in str(path.relative_to(data.tree()))], len(files) // every
    )
    for path in sample:
        copy = folder / "manuals" / path.relative_to(data.tree())
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())
    with Index(folder / "index", encoder=(encoder := TimedEncoder())) as index:
        index.warm()
        encoder.busy, encoder.passages, begun = 0.0, 0, time.perf_counter()
        report = index.sync(folder / "manuals")
        elapsed = time.perf_counter() - begun
    return Table(
        "Indexing the Linux and Python manuals",
        f"A seeded random sample of one file in {every}, of all kinds, with the default encoder already loaded. "
        "The skipped files are archives and pictures. Busy is the share of the time that is spent in the encoder.",
        ("Files indexed", "Skipped", "Passages", "Seconds", "Passages/s"),
        [(report.added, len(report.skipped), encoder.passages, elapsed, encoder.passages / elapsed)],
        [Target("Encoder busy", encoder.busy / elapsed, 0.85)],
    )


def unchanged(folder: Path, quick: bool) -> Table:
    count, notes = 500 if quick else 10_000, folder / "notes"
    for number in range(count):
        (subfolder := notes / f"topic{number // 500}" / f"part{number // 50}").mkdir(parents=True, exist_ok=True)
        (subfolder / f"note{number}.md").write_text(f"# Note {number}\n\nThe boiler was reset on day {number}.\n")
    (notes / ".gitignore").write_text(GITIGNORE)

    def walk() -> None:
        for parent, _, names in os.walk(notes):
            for name in names:
                os.stat(os.path.join(parent, name))

    with Index(folder / "index", encoder=None) as index:
        first = seconds(lambda: index.sync(notes))
        assert index.sync(notes).unchanged == count
        turns = [(seconds(walk), seconds(lambda: index.sync(notes))) for _ in range(15)]
    bare, again = (sorted(times)[len(times) // 2] for times in zip(*turns, strict=True))
    return Table(
        f"Syncing {count:,} unchanged files",
        "Folders of 50 files under a .gitignore of 100 rules. Medians of 15 turns each.",
        ("", "ms"),
        [("os.walk with os.stat", bare * 1000), ("sync", again * 1000), ("the first sync, no encoder", first * 1000)],
        [Target("Unchanged sync / bare walk", again / bare, 2, at_most=True)],
    )


def huge(folder: Path, quick: bool) -> Table:
    scale = 50 if quick else 1
    inputs: list[tuple[str, Callable[[Path, int], None], str, tuple[int, ...]]] = [
        ("bytes of text", _write_text, "a.txt", (10_000_000, 40_000_000, 100_000_000)),
        ("bytes on a line without spaces", _write_line, "a.txt", (250_000, 1_000_000)),
        ("pages of PDF", _write_pdf, "a.pdf", (250, 1_000)),
    ]
    table = Table(
        "Huge files",
        "Each is synced with no encoder, in a new process whose address space is capped at 2 GB.",
        ("File", "Outcome", "Seconds", "Peak memory, MB"),
    )
    folder.mkdir()
    for unit, write, name, sizes in inputs:
        paces = []
        for size in (size // scale for size in sizes):
            write(folder / name, size)
            child = [sys.executable, "-m", "benchmarks.files", folder / name]
            outcome, elapsed, peak = json.loads(subprocess.run(child, check=True, stdout=subprocess.PIPE).stdout)
            table.rows.append((f"{size:,} {unit}", outcome, elapsed, peak))
            paces.append(elapsed / size)
        table.targets.append(Target(f"Time for each of the {unit}, at 4x the size", paces[1] / paces[0], 1.5, True))
    return table


def _prose() -> Iterator[str]:
    while True:
        yield from data.all_passages()


def _write_text(path: Path, size: int) -> None:
    with path.open("wb") as file:
        for passage in _prose():
            if file.tell() + len(paragraph := passage.encode() + b"\n\n") > size:
                break
            file.write(paragraph)


def _write_line(path: Path, size: int) -> None:
    path.write_text("".join(random.Random(0).choices("abcdefXYZ0123456789-_./", k=size)))


def _write_pdf(path: Path, pages: int) -> None:
    from reportlab.pdfgen.canvas import Canvas

    canvas, prose = Canvas(str(path)), _prose()
    for _ in range(pages):
        lines = canvas.beginText(40, 800)
        lines.textLines([next(prose)[:90] for _ in range(50)])
        canvas.drawText(lines)
        canvas.showPage()
    canvas.save()


def _sync_under_cap(path: str) -> tuple[str, float, int]:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    with Index(encoder=None) as index:
        index.add(map(str, range(200)))  # loads the kernels
        before, begun = index.info()["passages"], time.perf_counter()
        report = index.sync(path)
        elapsed = time.perf_counter() - begun
        outcome = "".join(report.skipped.values()) or f"{index.info()['passages'] - before:,} passages"
    # Unlike ru_maxrss, this does not start from the size of the parent process.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return outcome, elapsed, int(peak.split()[1]) // 1000


if __name__ == "__main__":
    print(json.dumps(_sync_under_cap(sys.argv[1])))
