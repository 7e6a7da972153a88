"""Run benchmarks, each in a process of its own, and write their tables and the plot into the docs."""

import argparse
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import markdown_of
from benchmarks.plot import draw

DOCS = Path(__file__).parent.parent / "docs"
PAGES = {
    **dict.fromkeys(["hybrid", "million", "recall", "keywords", "models", "startup", "growth"], "benchmarks.md"),
    **dict.fromkeys(["writes", "files", "adapters", "server", "solr"], "benchmarks.md"),
    "quality": "ranking.md",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(PAGES)}. Default: all")
    parser.add_argument(
        "--quick", action="store_true", help="tiny sizes, to see that they run; the docs stay as they are"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PAGES.keys():
        parser.error(f"there is no benchmark named {min(unknown)}")
    for name in arguments.names or PAGES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            text = process.submit(markdown_of, name, arguments.quick).result()
        print(text, end="\n\n", flush=True)
        if text and not arguments.quick:
            page, (start, end) = DOCS / PAGES[name], (f"<!-- {name} -->", f"<!-- end of {name} -->")
            before, _, after = re.split(f"({start}.*{end})", page.read_text(encoding="utf-8"), flags=re.DOTALL)
            page.write_text(f"{before}{start}\n{text}\n{end}{after}", encoding="utf-8")
    if not arguments.quick:
        draw(DOCS / "benchmarks.md", DOCS / "images" / "speed.png")


if __name__ == "__main__":
    main()
