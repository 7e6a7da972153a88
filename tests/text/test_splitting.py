from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from bothways import Encoder
from bothways.text.splitting import estimated_token_starts, split

TEXTS = st.lists(
    st.sampled_from(["word ", "End. ", "\n", "\n\n", "    code\n", "```\n", "图", "x" * 70, "1,", " "]), max_size=200
).map("".join)


def pieces(text, room):
    return [text[start:end] for start, end in split(text, room)]


@given(TEXTS, st.integers(4, 60))
def test_nothing_is_dropped_or_repeated_and_everything_fits(text, room):
    spans = split(text, room)
    assert "".join("".join(pieces(text, room)).split()) == "".join(text.split())
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert all(len(estimated_token_starts(piece)) <= room + 1 for piece in pieces(text, room))


def test_paragraphs_and_then_sentences_are_the_places_to_cut():
    paragraph = "The pump runs. It is quiet at night. The valve is shut."
    assert pieces("\n\n".join([paragraph] * 3), 20) == [paragraph] * 3
    assert all(piece.endswith(".") for piece in pieces(" ".join([paragraph] * 5), 20))


def test_a_code_block_that_fits_stays_whole():
    block = "```\nfirst = one\n\nsecond = two\n\nthird = three\n```"
    for before in range(1, 30):
        assert any(
            block in piece for piece in pieces(f"{'Some words here. ' * before}\n{block}\n{'More follows. ' * 9}", 30)
        )


def test_a_cut_inside_a_long_block_does_not_spoil_later_ones():
    long, short = "```\n" + "line = one\n" * 40 + "```", "```\nfirst = one\n\nsecond = two\n```"
    text = "\n\nSome words here.\n".join([long, *[short] * 8])
    assert sum(piece.count(short) for piece in pieces(text, 30)) == 8


def test_passages_are_of_even_size():
    sizes = [len(piece) for piece in pieces("word " * 210, 200)]
    assert len(sizes) == 2
    assert max(sizes) < 1.1 * min(sizes)


def test_passages_fit_the_model():
    encoder, text = Encoder(), "Überprüfung of x86_64 그리고 图书馆, then 3.14159. " * 200
    spans = split(text, encoder.passage_tokens, encoder.token_starts)
    assert max(len(encoder.token_starts(text[start:end])) for start, end in spans) <= encoder.passage_tokens
