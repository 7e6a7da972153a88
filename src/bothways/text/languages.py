"""The languages that analysis knows: their names, stemmers and stop words."""

from functools import cache

from bothways.errors import InputError

_NAMES = """ar arabic  hy armenian  eu basque  ca catalan  cs czech  da danish  nl dutch  en english
eo esperanto  et estonian  fi finnish  fr french  de german  el greek  hi hindi  hu hungarian
id indonesian  ga irish  it italian  lt lithuanian  ne nepali  no norwegian  nb norwegian  fa persian
pl polish  pt portuguese  ro romanian  ru russian  sr serbian  st sesotho  es spanish  sv swedish
ta tamil  tr turkish  yi yiddish  bn bengali  bg bulgarian  zh chinese  he hebrew  ja japanese
km khmer  ko korean  lo lao  my burmese  sk slovak  th thai  uk ukrainian  vi vietnamese""".split()  # noqa: SIM905
LANGUAGES = dict(zip(_NAMES[::2], _NAMES[1::2], strict=True))

_SCRIPTS = {
    ("\u0370", "\u03ff"): ("greek",),
    ("\u0400", "\u04ff"): ("russian", "serbian", "bulgarian", "ukrainian"),
    ("\u0600", "\u06ff"): ("arabic", "persian"),
    ("\u0900", "\u097f"): ("hindi", "nepali"),
}

# Function words only. Published English lists run to a thousand words, "computer" and "home" among them.
ENGLISH_STOP_WORDS = """a an the this that these those each every either neither some any all both such
no nor not other another own same few more most much many
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves
what which who whom whose when where why how whether
am is are was were be been being have has had having do does did doing
can could may might must shall should will would
and or but if then than so as because while until although though
of at by for with about against between into onto through during before after above below to from
up down in out on off over under upon within among via
again further here there once only very too also just
i'm i've i'd i'll you're you've you'd you'll we're we've they're they've it's that's there's what's
isn't aren't wasn't weren't don't doesn't didn't hasn't haven't can't cannot couldn't won't wouldn't shouldn't"""


def language_name(language: object) -> str:
    """The English name for a name or an ISO code, such as "de" or "pt-BR"."""
    text = str(language).lower().replace("_", "-")
    name = LANGUAGES.get(text.partition("-")[0], text)
    if name not in LANGUAGES.values():
        raise InputError(f"Unknown language {language!r}. There are: {', '.join(sorted(set(LANGUAGES.values())))}")
    return name


@cache
def stop_words(language: str) -> frozenset[str]:
    if language == "english":
        return frozenset(ENGLISH_STOP_WORDS.split())
    import stop_words as lists

    listed = lists.get_stop_words(language) if language in lists.AVAILABLE_LANGUAGES else []
    return frozenset(word.casefold() for word in listed)


def language_of_script(letter: str, language: str) -> str:
    """Whose stemmer suits a word: the index's language, unless that is written in another script."""
    for (first, last), languages in _SCRIPTS.items():
        if first <= letter <= last:
            return language if language in languages else languages[0]
    return language
