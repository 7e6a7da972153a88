"""Find a web page's main content, and recognise what surrounds it."""

import re
from collections.abc import Iterator
from typing import Any

NEVER_CONTENT = frozenset({
    "head", "script", "style", "template", "noscript", "svg", "iframe", "object", "canvas",
    "nav", "select", "textarea", "dialog", "search",
})  # fmt: skip
NAVIGATION_ROLES = frozenset({"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"})
# Permalink signs, tables of contents and line numbers, as Sphinx, MkDocs and MediaWiki mark them.
NAVIGATION_CLASSES = frozenset({
    "headerlink", "hash-link", "toctree-wrapper", "toc", "viewcode-link", "linenos", "breadcrumb", "breadcrumbs",
    "mw-editsection", "navbox", "skip-link",
})  # fmt: skip
AROUND_THE_CONTENT = re.compile(
    r"(?:(?:site|page|main|top|bottom|left|right|global|sphinx)[-_]?)?"
    r"(?:nav|navbar|navigation|navheader|navfooter|menu|sidebar|header|footer|masthead|toc|breadcrumbs?|pagination)"
    r"|cookies?[-_](?:banner|bar|notice|consent)"
)
SHORTEST_QUESTION = 20
HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def main_content(page: Any) -> tuple[list[Any], bool]:
    """The elements that hold the content, and whether the page itself marks them as such."""
    for query in ("//main", "//*[@role='main']"):
        marked = [element for element in page.xpath(query) if not _is_hidden(element) and _size(element)]
        if marked:
            known = set(marked)
            return [element for element in marked if known.isdisjoint(element.iterancestors())], True
    articles = page.xpath("//article[not(ancestor::article)][.//h1]")
    if len(articles) == 1 and _prose(articles[0]) * 2 > sum(map(_prose, page.iter("body"))):
        return articles, True
    return [page], False


def is_navigation(element: Any) -> bool:
    """Left out wherever it stands."""
    if element.tag in NEVER_CONTENT:
        return True
    if element.tag == "button":  # "Copy" is a control, but a question that unfolds its answer is content
        return _size(element) < SHORTEST_QUESTION and element.get("aria-expanded") is None
    return bool(element.attrib) and (
        element.get("role") in NAVIGATION_ROLES
        or not NAVIGATION_CLASSES.isdisjoint(element.get("class", "").split())
        or _is_hidden(element)
    )


def surroundings(page: Any) -> set[Any]:
    """On a page that does not mark its content, the elements that look like a frame around it."""
    found, whole, has_one_title = set[Any](), _prose(page), page.xpath("count(//h1)") == 1
    for element in page.iter("header", "footer", "aside", "div", "ul", "table", "td", "p"):
        names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
        by_tag = element.tag in ("header", "footer", "aside") or element.get("role") == "complementary"
        if not (by_tag or any(map(AROUND_THE_CONTENT.fullmatch, names))):
            continue
        if next(element.iterancestors("article", "section"), None) is not None:
            continue  # an article's own header or footnotes
        # A name is only a hint, and a wrapper may bear it: what holds an article or most of the prose stays.
        if element.find(".//article") is None and (by_tag or _prose(element) * 2 < whole):
            title = element.find(".//h1") if has_one_title else None
            found.update([element] if title is None else _around(title, element))
    return found


def _around(title: Any, frame: Any) -> Iterator[Any]:
    """All in a frame but the page's title."""
    while title is not frame:
        yield from (sibling for sibling in title.getparent() if sibling is not title)
        title = title.getparent()


def _is_hidden(element: Any) -> bool:
    if element.get("role") in ("tabpanel", "region"):  # a click away
        return False
    return element.get("hidden") not in (None, "until-found") or bool(HIDDEN_STYLE.search(element.get("style", "")))


def _size(element: Any) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _prose(element: Any) -> int:
    return _size(element) - sum(map(_size, element.iter("a", "script", "style")))
