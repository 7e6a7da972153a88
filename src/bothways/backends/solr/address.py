"""Read a Solr URL: http://user:password@host1:8983,host2:8983/solr/notes?shards=2&replicas=2

No error here repeats any of the URL: in a malformed one, the password could be anywhere.
"""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from bothways.errors import InputError

CREDENTIALS_VARIABLE = "BOTHWAYS_SOLR_AUTH"
OPTIONS = ("shards", "replicas", "ca", "timeout")
MOST_SHARDS, MOST_REPLICAS, LONGEST_TIMEOUT = 1024, 64, 86_400
_HOST = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
_URL = re.compile(
    rf"(?P<scheme>https?)://(?:(?P<credentials>.*)@)?(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"(?P<base>(?:/[\w.~%-]+)+)/(?P<collection>\w[\w.-]{0,127})/?(?:\?(?P<options>[^#]*))?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Address:
    nodes: tuple[str, ...]  # such as http://host:8983/solr
    collection: str
    location: str  # the URL without its credentials
    credentials: tuple[str, str] | None = field(repr=False)
    shards: int | None  # this and `replicas` are for a new collection
    replicas: int | None
    ca: str | None  # a file of certificates to trust, in place of the usual ones
    timeout: int  # seconds to wait for a node's answer to a search


def parse_address(location: Any) -> Address:
    """`location` is one URL, or several, in a list or joined by commas."""
    text = ",".join(location) if isinstance(location, list | tuple) else os.fsdecode(location)
    urls = [_parsed(url) for url in re.split(r",\s*(?=https?://)", text.strip())]
    if len({url["collection"] for url in urls}) > 1:
        raise InputError("The URLs of several Solr nodes must all name the same collection")
    options = dict(pair for url in urls for pair in parse_qsl(url["options"] or "", keep_blank_values=True))
    if options.keys() - set(OPTIONS):
        raise InputError(f"The Solr URL has an unknown option. There are: {', '.join(OPTIONS)}")
    nodes = [f"{url['scheme'].lower()}://{host}{url['base']}" for url in urls for host in url["hosts"].split(",")]
    shown = ",".join(f"{url['scheme'].lower()}://{url['hosts']}{url['base']}/{url['collection']}" for url in urls)
    return Address(
        nodes=tuple(dict.fromkeys(nodes)),
        collection=urls[0]["collection"],
        location=f"{shown}?{urlencode(options, safe='/')}" if options else shown,
        credentials=_credentials({url["credentials"] for url in urls if url["credentials"]}),
        shards=_whole(options, "shards", MOST_SHARDS),
        replicas=_whole(options, "replicas", MOST_REPLICAS),
        ca=options.get("ca"),
        timeout=_whole(options, "timeout", LONGEST_TIMEOUT) or 30,
    )


def _parsed(url: str) -> re.Match[str]:
    match = _URL.fullmatch(url)
    if not match or any(int(port) > 65535 for port in re.findall(r":(\d+)(?:,|$)", match["hosts"])):
        raise InputError(
            "The location looks like a URL, but a Solr URL has the form http://host:8983/solr/name, with letters, "
            "digits, dots, hyphens and underscores in the name. For a folder, start the path with ./"
        )
    return match


def _credentials(in_urls: set[str]) -> tuple[str, str] | None:
    if len(in_urls) > 1:
        raise InputError("The URLs of several Solr nodes must not have different credentials")
    given = next(iter(in_urls), os.environ.get(CREDENTIALS_VARIABLE))
    if not given:
        return None
    user, colon, password = given.partition(":")
    if not colon:
        raise InputError(f"Solr's credentials, in the URL or in {CREDENTIALS_VARIABLE}, have the form user:password")
    return (unquote(user), unquote(password)) if in_urls else (user, password)


def _whole(options: dict[str, str], name: str, most: int) -> int | None:
    if name not in options:
        return None
    if not re.fullmatch(r"[0-9]{1,9}", options[name]) or not 1 <= int(options[name]) <= most:
        raise InputError(f"In a Solr URL, {name} must be a whole number from 1 to {most:,}")
    return int(options[name])
