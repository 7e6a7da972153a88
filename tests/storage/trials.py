"""Ways to hurt an index. The tests run a few of each, and scripts/torture.py runs many.

Each takes an empty folder, expects `workload.small_thresholds`, and returns how many trials it made.
"""

import errno
import itertools
import os
import random
import re
import shutil
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest import mock

import pytest
from storage.power_cuts import Drive
from storage.workload import assert_agrees, assert_holds_one_of, assert_no_garbage, filled, forked, kill, write

from bothways import DamagedIndexError, Index, StorageError, check
from bothways.backends.local import disk

FAULTS = ("one failure", "disk full", "dead disk")
PROTOCOL = {
    str(Path(disk.__file__).with_name(f"{name}.py"))
    for name in ("backend", "commit_log", "disk", "folder", "follower", "locks", "staging", "writer")
}


@contextmanager
def intercepting(hook):
    """Call `hook(name, real, *arguments)` in place of each write, sync, rename and cut."""

    def stand_in(name, real):
        return lambda *arguments, **_: hook(name, real, *arguments)

    with ExitStack() as stack:
        for name in ("write", "sync", "replace", "truncate"):
            stack.enter_context(mock.patch.object(disk, name, stand_in(name, getattr(disk, name))))
        yield


class Fault:
    """A hook whose trouble starts at its `at`th call. Syncs are skipped: no trial here loses power."""

    def __init__(self, kind, at):
        self.kind, self.at, self.calls = kind, at, 0

    def __call__(self, name, real, *arguments):
        self.calls += 1
        lasts = self.kind == "dead disk" or (self.kind == "disk full" and name == "write")
        if self.calls == self.at or (self.calls > self.at and lasts):
            if name == "write" and self.kind == "disk full":
                descriptor, data = arguments
                if os.lseek(descriptor, 0, os.SEEK_CUR) + len(data) <= os.fstat(descriptor).st_size:
                    return real(*arguments)  # it needs no new space
                real(descriptor, data[: len(data) // 2])
            code = errno.ENOSPC if self.kind == "disk full" else errno.EIO
            raise OSError(code, os.strerror(code))
        return None if name == "sync" else real(*arguments)


def without_syncs():
    return intercepting(Fault("one failure", 0))


def _before_and_after(scratch, number):
    """A folder as it is before a write, and the models before and after it."""
    index, old = filled(scratch / f"before-{number}", number)
    index.close()
    write(number)(new := old.copy())
    return Path(index.location), old, new


@contextmanager
def _copy_of(folder):
    copy = shutil.copytree(folder, folder.with_name("copy"))
    yield copy
    shutil.rmtree(copy)


def _assert_goes_on(index, model):
    model = model.copy()
    for number in (1001, 1005):
        assert write(number)(index) == write(number)(model)
    assert index.documents() == model.documents()


def faults(scratch, writes, kinds=FAULTS, step=1):
    """Fail each write, sync and rename in turn. A call that raises has changed nothing, or says that it cannot tell."""
    trials = 0
    with without_syncs():
        starts = [(number, *_before_and_after(scratch, number)) for number in writes]
    for (number, before, old, new), kind in itertools.product(starts, kinds):
        for at in itertools.count(1, step):
            with _copy_of(before) as folder, Index(folder, timeout=0) as index:
                try:
                    with intercepting(fault := Fault(kind, at)):
                        write(number)(index)
                    allowed = [new]
                except StorageError as error:
                    allowed = [old, new] if "may or may not" in str(error) else [old]
                assert kind == "dead disk" or len(allowed) == 1
                state = assert_holds_one_of(folder, *allowed)
                if kind != "dead disk":
                    assert index.documents() == state.documents()
                    assert_no_garbage(index)
                with without_syncs():
                    _assert_goes_on(index, state)
            if fault.calls < at:
                break
            trials += 1
    return trials


def interrupts(scratch, writes, step=1):
    """Raise KeyboardInterrupt wherever Python may deliver one: as a function starts, and as a built-in returns."""
    trials = 0

    def profile(frame, event, _):
        nonlocal left
        if event in ("call", "c_return") and frame.f_code.co_filename in PROTOCOL:
            # Closing an unfinished generator is a call too, and Python drops what that raises.
            left -= frame.f_code.co_name != "<genexpr>"
            if not left:
                raise KeyboardInterrupt

    with without_syncs():
        for number in writes:
            before, old, new = _before_and_after(scratch, number)
            for left in itertools.count(1, step):  # noqa: B007
                with _copy_of(before) as folder, Index(folder, timeout=0) as index:
                    call, held = write(number), None
                    try:
                        sys.setprofile(profile)
                        call(index)
                    except KeyboardInterrupt as interrupt:
                        held = interrupt  # with its frames, as a notebook holds it
                    finally:
                        sys.setprofile(None)
                    state = assert_holds_one_of(folder, old, new)
                    assert index.documents() == state.documents()
                    _assert_goes_on(index, state)
                if held is None:
                    break
                trials += 1
    return trials


def power_cuts(scratch, writes, variants=2):
    """Cut the power before each sync, and after each call. Only what was synced is sure to survive."""
    rng, trials, aftermaths = random.Random(0), 0, []
    (scratch / "drive").mkdir()

    def cut():
        for chance in [0, *[0.5] * variants]:
            aftermaths.append(scratch / f"after-{len(aftermaths)}")
            drive.cut(aftermaths[-1], lambda chance=chance: rng.random() < chance)

    def hook(name, real, *arguments):
        if name != "sync":
            return real(*arguments)
        if index:
            cut()
        return drive.note_sync(*arguments)

    def assert_all_hold(*models):
        nonlocal trials
        while aftermaths:
            assert_holds_one_of(aftermaths[-1] / "new/index", *models)
            shutil.rmtree(aftermaths.pop())
            trials += 1

    index = None
    with closing(Drive(scratch / "drive")) as drive, intercepting(hook):
        index, model = filled(scratch / "drive/new/index", 0)
        for number in range(writes):
            old = model.copy()
            assert write(number)(index) == write(number)(model)
            assert_all_hold(old, model)
            cut()
            assert_all_hold(model)
    return trials


def kills(scratch, count):
    """SIGKILL a busy writer, again and again on one index. Every acknowledged write has to be there."""
    rng, (index, model), done = random.Random(0), filled(scratch / "index", 8), 8
    assert_agrees(index, model)

    def keep_writing():
        with Index(index.location, timeout=0) as own:
            for number in itertools.count(done):
                write(number)(own)
                os.write(acknowledge, b".")

    for _ in range(count):
        listen, acknowledge = os.pipe()
        child = forked(keep_writing)
        os.close(acknowledge)
        with open(listen, "rb", buffering=0) as acknowledgements:
            first = acknowledgements.read(1)
            time.sleep(rng.uniform(0, 0.03))
            kill(child)
            for _ in first + acknowledgements.readall():
                write(done)(model)
                done += 1
        write(done)(unacknowledged := model.copy())
        model = assert_holds_one_of(index.location, model, unacknowledged)
        done += model is unacknowledged
    index.delete("absent")
    assert_agrees(index, model)
    assert_no_garbage(index)
    return count


def damages(scratch, count):
    """Flip a bit, cut a file short or remove it. The index answers rightly, or an error names the file."""
    rng, (index, model) = random.Random(0), filled(scratch / "index", 14)
    index.close()
    files = sorted(
        path.relative_to(index.location) for path in Path(index.location).rglob("*.*") if path.stat().st_size
    )
    assert {file.suffix for file in files} == {".commits", ".docs", ".index"}
    for file in itertools.islice(itertools.cycle(files), count):
        with _copy_of(Path(index.location)) as folder:
            content, at = bytearray((folder / file).read_bytes()), rng.randrange((folder / file).stat().st_size)
            at = rng.choice([at, at, at % 64])
            content[at] ^= 1 << rng.randrange(8)
            (folder / file).write_bytes(rng.choice([content, content[:at]]))
            if rng.random() < 0.05:
                (folder / file).unlink()
            _assert_safe(folder, file, model)
    return count


def _assert_safe(folder, file, model):
    problems = check(folder).problems
    if not problems:
        assert file.suffix == ".commits"  # only the padding after its entries goes unchecked
    else:
        assert [file.name in problem for problem in problems] == [True]
        with pytest.raises(DamagedIndexError, match=re.escape(file.name)):
            Index(folder)
        assert check(folder, repair=True).ok == (file.suffix == ".index")
    if not problems or file.suffix == ".index":
        assert_holds_one_of(folder, model)
