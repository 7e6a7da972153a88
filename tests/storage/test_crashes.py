"""A sample of each trial. scripts/torture.py runs them in full."""

import errno
import os

import pytest
from storage import trials
from storage.workload import assert_agrees, assert_holds_one_of, assert_no_garbage, exit_code, filled, forked, write

from bothways import Index, StorageError
from bothways.backends.local.commit_log import HEADER_SIZE, LOG_FILE

pytestmark = pytest.mark.usefixtures("small")
SMALL_WRITE, STAGED_WRITE = 1, 8


@pytest.mark.parametrize("kind", trials.FAULTS)
def test_a_fault_at_each_step_of_a_small_write(tmp_path, kind):
    assert trials.faults(tmp_path, [SMALL_WRITE], [kind]) >= 3


@pytest.mark.parametrize("kind", trials.FAULTS)
def test_faults_while_staging_and_merging(tmp_path, kind):
    assert trials.faults(tmp_path, [STAGED_WRITE], [kind], step=13) >= 5


def test_an_interrupt_leaves_one_state_and_no_lock(tmp_path):
    assert (
        trials.interrupts(tmp_path, [SMALL_WRITE], step=3) + trials.interrupts(tmp_path, [STAGED_WRITE], step=41) > 30
    )


def test_power_cuts_lose_no_acknowledged_write(tmp_path):
    assert trials.power_cuts(tmp_path, writes=4, variants=1) > 30


def test_kills_lose_no_acknowledged_write(tmp_path):
    assert trials.kills(tmp_path, 10)


def test_damage_is_named_and_never_gives_a_wrong_answer(tmp_path):
    assert trials.damages(tmp_path, 50)


def test_a_fault_at_each_step_of_creation_leaves_a_usable_folder(tmp_path):
    for at in range(1, 6):
        with trials.intercepting(trials.Fault("one failure", at)), pytest.raises(StorageError, match="Input/output"):
            Index(tmp_path / str(at), encoder=None)
        assert_agrees(*filled(tmp_path / str(at), 2))


def test_a_killed_writers_entry_reaches_open_readers_once_an_answer_rests_on_it(tmp_path):
    reader, model = filled(tmp_path, 1)
    victim, log = next(iter(reader)), tmp_path / LOG_FILE
    header = log.read_bytes()[:HEADER_SIZE]
    Index(tmp_path).delete(victim)
    log.write_bytes(header + log.read_bytes()[HEADER_SIZE:])  # as if it had died before moving the mark
    assert victim in reader
    assert Index(tmp_path).delete(victim) == 0
    model.delete([victim])
    assert_agrees(reader, model)


def test_a_reader_forgets_an_entry_that_was_taken_back(tmp_path):
    (index, model), readers = filled(tmp_path, 1), []

    def hook(name, real, *arguments):
        if name == "sync" and not readers:
            readers.append(Index(tmp_path, read_only=True))
            raise OSError(errno.EIO, "failed")
        return real(*arguments)

    with trials.intercepting(hook), pytest.raises(StorageError):
        write(SMALL_WRITE)(index)
    assert_agrees(readers[0], model)


def test_what_a_killed_writer_staged_is_collected(tmp_path):
    index, model = filled(tmp_path, 1)

    def documents():
        yield from map(str, range(50))
        os._exit(9)

    assert exit_code(forked(lambda: index.add(documents(), vectors=[[1, 0]] * 50))) == 9
    assert list(tmp_path.glob("segments/*.claim"))
    Index(tmp_path).delete("absent")
    assert_no_garbage(index)
    assert_holds_one_of(tmp_path, model)


def test_a_write_whose_staged_files_vanish_is_not_committed(tmp_path):
    index, model = filled(tmp_path, 1)
    committed = set(tmp_path.glob("segments/*"))

    def documents():
        yield from map(str, range(50))
        min(set(tmp_path.glob("segments/*.docs")) - committed).unlink()

    with pytest.raises(StorageError, match=r"\.docs"):
        index.add(documents(), vectors=[[1, 0]] * 50)
    assert_holds_one_of(tmp_path, model)
    assert set(tmp_path.glob("segments/*")) == committed
