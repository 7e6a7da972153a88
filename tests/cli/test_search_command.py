import json
import re
from dataclasses import fields

import pytest

from bothways import RRF, Hit, Index, Rerank
from bothways.cli.hits import MATCH, PLAIN, place_of, shown

PLAIN_SEARCH = ("--encoder", "none")


@pytest.fixture(scope="module")
def corpus_index(tmp_path_factory, pytestconfig):
    with Index(tmp_path_factory.mktemp("index")) as index:
        index.sync(pytestconfig.rootpath / "examples" / "corpus.jsonl")
        yield index


def test_a_folder_of_notes_just_works(run, examples):
    outcome = run("search", "how do I reset the boiler", examples / "notes", "-k", "1")
    heading, place, snippet = outcome.out.splitlines()
    assert heading.startswith("1. Boiler > Resetting it")
    assert place.endswith("boiler.md:5")
    assert snippet.startswith("   When the red light flashes")
    assert "\x1b" not in outcome.out


def test_json_has_the_fields_of_a_hit(run, notes):
    (hit,) = run("search", "button", notes, "--json", *PLAIN_SEARCH).json
    assert hit.keys() == {field.name for field in fields(Hit) if field.repr} | {"highlights"}
    assert hit["metadata"]["path"] == str(notes / "boiler.md")
    assert [hit["text"][start:end] for start, end in hit["highlights"]] == ["button"]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("-k 3 --mode semantic --exact --offset 2", {"k": 3, "mode": "semantic", "exact": True, "offset": 2}),
        ('--where {"year":{"$gte":2022}}', {"where": {"year": {"$gte": 2022}}}),
        ("--fusion minmax --weights 0.2,0.8 --depth 5", {"fusion": "minmax", "weights": (0.2, 0.8), "depth": 5}),
        ("--rrf-k 5 --no-fuzzy", {"fusion": RRF(5), "fuzzy": False}),
        ("--min-relevance 0.3 --diversity 0.5", {"min_relevance": 0.3, "diversity": 0.5}),
        ("--passages --context 1", {"passages": True, "context": 1}),
        ("--rerank-depth 3 --no-blend", {"rerank": Rerank(depth=3, blend=False)}),
    ],
)
def test_flags_mirror_the_library(run, corpus_index, flags, options):
    query = "why does coffee taste sour"
    expected = json.dumps([hit.to_dict() for hit in corpus_index.search(query, **options)])
    assert run("search", query, *flags.split(), corpus_index.location, "--json").json == json.loads(expected) != []


def test_explain(run, corpus_index):
    arguments = ("search", "Lucene", corpus_index.location, "--explain", "-k", "1")
    assert run(*arguments, "--json").json[0]["explanation"]["rank"] == 1
    assert re.search(r"BM25 .*lucen.*cosine", run(*arguments).out, re.DOTALL)


def test_compare(run, corpus_index):
    arguments = ("compare", "strong pain in the side of the head", corpus_index.location)
    assert run(*arguments).out.split()[:3] == ["keyword", "semantic", "hybrid"]
    columns = run(*arguments, "--json", "-k", "1").json
    assert columns["semantic"][0]["id"] == "migraine" != columns["keyword"][0]["id"]


def test_no_hits_is_no_error(run, notes):
    assert run("search", "zebra", notes, *PLAIN_SEARCH) == (0, "", "bothways: no hits\n")
    assert run("search", "", notes, "--json", *PLAIN_SEARCH).json == []


def test_options_may_stand_anywhere_and_a_query_may_start_with_a_dash(run, notes):
    assert len(run("search", "red", notes / "tv.txt", "--json", notes / "boiler.md", *PLAIN_SEARCH).ids) == 2
    assert len(run("search", "--json", *PLAIN_SEARCH, "--", "--television", notes).ids) == 1


def test_searching_changes_neither_the_files_nor_an_index(run, notes, tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    run("index", "idx", notes, *PLAIN_SEARCH)
    before = state()
    assert run("search", "red", notes, "--json", *PLAIN_SEARCH).ids == run("search", "red", "idx", "--json").ids != []
    assert state() == before


def test_columns_and_fields(run, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"code": "007", "label": "Kettle", "about": "Boils", "brand": "Acme"}\n')
    columns = ("--id-column", "code", "--title-column", "label", "--text-column", "about", *PLAIN_SEARCH, "--json")
    assert run("search", "acme", "a.jsonl", *columns).ids == []
    assert run("search", "acme", "a.jsonl", *columns, "--fields", "brand").ids == ["007"]


def test_control_characters_are_harmless_everywhere(run, tmp_path):
    (folder := tmp_path / "odd").mkdir()
    odd = "\x1b[2J\x9b\x7f\u202e\r\n"
    (folder / f"a{odd}.jsonl").write_text(json.dumps({"id": odd, "title": odd, "text": f"red {odd}", "year": 1}))
    (folder / f"b{odd}.txt").write_bytes(b"\0\1")
    for command in (("search", "red"), ("search", "red", "--explain"), ("search", "red", "--json"), ("compare", "red")):
        outcome = run(*command, folder, *PLAIN_SEARCH)
        assert "red" in outcome.out
        assert outcome.err.count("\n") == 1
        assert (outcome.out + outcome.err).replace("\n", "").isprintable()


def hit_in(text, word, **others):
    def highlighter(text):
        return [match.span() for match in re.finditer(word, text)]

    return Hit("id", "", others.pop("metadata", {}), text, 0, (0, len(text)), _highlighter=highlighter, **others)


def test_the_snippet_shows_the_most_different_matches_in_colour():
    text = "red " * 5 + "filler " * 200 + "a red button " + "filler " * 200
    snippet = shown(1, hit_in(text, "red|button"), colour=True, in_full=False).splitlines()[-1]
    assert f"a {MATCH}red{PLAIN} {MATCH}button{PLAIN}" in snippet
    assert re.fullmatch(r"   …filler .{200,340} filler…", snippet)
    assert shown(1, hit_in(text, "red"), colour=False, in_full=True).endswith(text.strip())


def test_context_is_shown_whole_with_its_matches():
    hit = hit_in("a red light", "red", context="Before. a red light After.")
    assert shown(1, hit, colour=True, in_full=False).endswith(f"Before. a {MATCH}red{PLAIN} light After.")


def test_a_place_has_its_page_and_anchor():
    hit = hit_in("x", "x", metadata={"path": "manual.pdf"}, page=3, anchor="reset")
    assert place_of(hit) == "manual.pdf  page 3  #reset  id id"


def test_a_name_that_starts_with_a_tilde_may_be_just_a_name(run, tmp_path):
    (tmp_path / "~$draft.txt").write_text("red")
    assert len(run("search", "red", "~$draft.txt", "--json", *PLAIN_SEARCH).ids) == 1
    assert "no file or folder" in run("search", "red", "~$absent.txt").mistake
