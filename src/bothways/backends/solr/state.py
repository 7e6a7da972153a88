"""What an index keeps about itself, in one document of its collection."""

import time
from typing import Any

import msgspec

from bothways.backends.solr.client import Client
from bothways.errors import SettingsError
from bothways.settings import Settings

FORMAT_VERSION = 1
ABSENT = -1  # the version that makes Solr refuse to replace a document


class State(msgspec.Struct, frozen=True):
    format: int
    token: str  # tells this index from a later one of the same name
    analysis: str  # the version of the built-in analysis at creation
    settings: Settings
    width: int | None = None


class Seen(msgspec.Struct, frozen=True):
    state: State
    version: int
    shards: int
    at: float


def read_state(client: Client) -> Seen | None:
    reply = client.read({"q": "id:state", "fl": "id,body,_version_", "shards.info": "true"})
    if not (found := reply["response"]["docs"]):
        return None
    content = msgspec.json.decode(found[0]["body"])
    if content["format"] != FORMAT_VERSION:
        raise SettingsError(f"The index at {client.address.location} needs another version of bothways")
    shards = len(reply.get("shards.info") or [None])
    return Seen(msgspec.convert(content, State), found[0]["_version_"], shards, time.monotonic())


def offer_state(client: Client, state: State, version: int) -> None:
    """Store `state`, unless the stored one has changed since `version`. Whichever won can then be read."""
    document: dict[str, Any] = {"id": "state", "kind": "root", "body": msgspec.json.encode(state).decode()}
    client.offer([msgspec.json.encode([document | {"_version_": version}])])
