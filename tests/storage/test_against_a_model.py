import tempfile

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from storage.model import Model
from storage.trials import without_syncs
from storage.workload import WORDS, adding, assert_agrees, assert_no_garbage

from bothways import Document, Index, check
from bothways.maintenance import compact

ids = st.integers(0, 40).map(str)
texts = st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join)
values = st.sampled_from([0, 1, 1.0, 2.5, -3, "1", "a", "b", True, False])
fields = st.sampled_from(["group", "tag"])
metadata = st.dictionaries(fields, values | st.lists(values, max_size=3))
documents = st.builds(Document, ids, st.just(""), texts, metadata)
conditions = st.one_of(
    values,
    st.dictionaries(st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]), values, min_size=1, max_size=2),
    st.dictionaries(st.sampled_from(["$in", "$nin"]), st.lists(values, max_size=3), min_size=1),
    st.fixed_dictionaries({"$exists": st.booleans()}),
)
clauses = st.dictionaries(fields, conditions, min_size=1)
filters = st.one_of(
    clauses,
    st.fixed_dictionaries({"$not": clauses}),
    st.dictionaries(st.sampled_from(["$and", "$or"]), st.lists(clauses, min_size=1, max_size=2), min_size=1),
)
selections = st.fixed_dictionaries({"ids": st.lists(ids, max_size=8)}) | st.fixed_dictionaries({"where": filters})


class Machine(RuleBasedStateMachine):
    """Two handles on one folder, so that each has to follow the other's commits."""

    most_segments = 0

    def __init__(self):
        super().__init__()
        self.folder, self.model = tempfile.TemporaryDirectory(), Model()
        self.index, self.other = Index(self.folder.name, encoder=None), Index(self.folder.name)

    def teardown(self):
        with self.folder:
            assert_agrees(self.other, self.model)
            assert check(self.folder.name).problems == []

    @initialize(batch=st.lists(documents, min_size=15, max_size=30))
    def fill(self, batch):
        self.add(batch)

    @rule(batch=st.lists(documents, max_size=3) | st.lists(documents, min_size=4, max_size=16))
    def add(self, batch):
        assert adding(batch)(self.index) == self.model.add(batch)

    @rule(selection=selections, changes=metadata)
    def update(self, selection, changes):
        assert self.index.update(**selection, metadata=changes) == self.model.update(**selection, metadata=changes)

    @rule(selection=selections)
    def delete(self, selection):
        assert self.index.delete(**selection) == self.model.delete(**selection)

    @rule()
    def merge(self):
        compact(self.folder.name)

    @rule()
    def reopen_and_swap(self):
        self.index.close()
        self.index, self.other = self.other, Index(self.folder.name)

    @rule(where=st.none() | filters, offset=st.integers(0, 5), limit=st.integers(0, 9), id=ids)
    def browse(self, where, offset, limit, id):
        expected = self.model.documents(where)
        assert self.other.documents(where, limit=limit, offset=offset) == expected[offset : offset + limit]
        assert (self.other.count(where), self.other.get(id)) == (len(expected), self.model.held.get(id))

    @rule(query=texts, where=st.none() | filters)
    def search_by_keyword(self, query, where):
        expected = self.model.bm25(query, where)
        hits = self.index.search(query, 100, mode="keyword", where=where, fuzzy=False)
        assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, rel=1e-5)
        assert hits == sorted(hits, key=lambda hit: (-hit.score, list(expected).index(hit.id)))

    @rule(where=st.none() | filters, k=st.integers(4, 9), depth=st.sampled_from([2, 100]))
    def page(self, where, k, depth):
        def page(index, k, offset):
            return [hit.id for hit in index.search("elm", k, vector=[1, 0], where=where, depth=depth, offset=offset)]

        whole = page(self.other, 100, 0)
        assert sorted(whole) == sorted(document.id for document in self.model.documents(where) if document.text)
        assert [id for offset in range(0, len(whole), k) for id in page(self.index, k, offset)] == whole

    @invariant()
    def holds_the_same_documents(self):
        assert self.index.documents() == self.model.documents()
        assert_no_garbage(self.index)
        Machine.most_segments = max(Machine.most_segments, self.index.info()["segments"])


@pytest.mark.usefixtures("small")
def test_any_history_agrees_with_the_model():
    with without_syncs():
        run_state_machine_as_test(Machine, settings=settings(max_examples=20, stateful_step_count=30))
    assert Machine.most_segments >= 3
