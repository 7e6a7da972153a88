"""What an index should hold and answer, in plain Python."""

import math
import operator
from collections import Counter

from bothways import Document

COMPARISONS = {"$eq": operator.eq, "$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def _kind(value):
    return float if type(value) is int else type(value)


def matches(metadata, where):
    """For flat metadata without dates or nulls."""
    return all(_holds(metadata, name, condition) for name, condition in (where or {}).items())


def _holds(metadata, name, condition):
    if name in ("$and", "$or"):
        return (all if name == "$and" else any)(matches(metadata, clause) for clause in condition)
    if name == "$not":
        return not matches(metadata, condition)
    values = metadata.get(name, [])
    values = values if isinstance(values, list) else [values]

    def passes(test, operand):
        if test in COMPARISONS:
            return any(_kind(value) is _kind(operand) and COMPARISONS[test](value, operand) for value in values)
        if test == "$exists":
            return (name in metadata) == operand
        found = any(passes("$eq", item) for item in ([operand] if test == "$ne" else operand))
        return found == (test == "$in")

    return all(passes(*item) for item in (condition if isinstance(condition, dict) else {"$eq": condition}).items())


class Model:
    """It has an index's calls for writing. Each document is one passage of words between spaces."""

    def __init__(self):
        self.held = {}

    def copy(self):
        twin = Model()
        twin.held = dict(self.held)
        return twin

    def add(self, documents, vectors=None):
        for document in documents:
            self.held.pop(document.id, None)
            self.held[document.id] = document
        return [document.id for document in documents]

    def update(self, ids=None, *, where=None, metadata):
        selected = self.documents(where, ids)
        for old in selected:
            self.held[old.id] = Document(old.id, old.title, old.text, old.metadata | metadata)
        return len(selected)

    def delete(self, ids=None, *, where=None):
        return len([self.held.pop(document.id) for document in self.documents(where, ids)])

    def documents(self, where=None, ids=None):
        return [d for d in self.held.values() if (ids is None or d.id in ids) and matches(d.metadata, where)]

    def bm25(self, query, where=None, k1=1.5, b=0.75):
        """By id, in the order added."""
        passages = {id: Counter(document.text.split()) for id, document in self.held.items() if document.text}
        mean_length = sum(terms.total() for terms in passages.values()) / max(len(passages), 1)
        scores = {}
        for id, terms in passages.items():
            for term in query.split():
                if terms[term] and matches(self.held[id].metadata, where):
                    frequency = sum(term in other for other in passages.values())
                    idf = math.log(1 + (len(passages) - frequency + 0.5) / (frequency + 0.5))
                    norm = k1 * (1 - b + b * terms.total() / mean_length)
                    scores[id] = scores.get(id, 0) + idf * terms[term] * (k1 + 1) / (terms[term] + norm)
        return scores
