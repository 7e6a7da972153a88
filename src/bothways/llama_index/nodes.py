"""LlamaIndex's nodes, to and from ours."""

from typing import Any

from llama_index.core import schema
from llama_index.core.schema import BaseNode, MetadataMode, TextNode

from bothways import limits
from bothways.adapters.shelf import Entry, titled
from bothways.errors import InputError

KINDS: dict[str, Any] = {
    name: getattr(schema, name) for name in ("TextNode", "IndexNode", "ImageNode", "Node", "Document", "ImageDocument")
}
KEPT_ELSEWHERE = {"id_", "text", "metadata", "embedding", "obj", "relationships"}


def entry_of(node: BaseNode) -> Entry:
    """The metadata that LlamaIndex would embed becomes the title, so it is searched with every passage."""
    if not isinstance(node, BaseNode):
        raise InputError(f"Expected LlamaIndex nodes or documents, not {type(node).__name__}")
    kind = next((base.__name__ for base in type(node).__mro__ if base in KINDS.values()), "TextNode")
    fields = node.model_dump(mode="json", include=KINDS[kind].model_fields.keys() - KEPT_ELSEWHERE)
    fields.pop("class_name", None)
    # Their metadata may be more than JSON, and the model's own dump would change it.
    fields["relationships"] = {
        relation.value: [_related(info) for info in others] if isinstance(others, list) else _related(others)
        for relation, others in node.relationships.items()
    }
    title = node.get_metadata_str(MetadataMode.EMBED)[: limits.TITLE_CHARACTERS]
    return Entry(node.node_id, node.get_content(MetadataMode.NONE), node.metadata, {"kind": kind, **fields}, title)


def _related(info: schema.RelatedNodeInfo) -> dict[str, Any]:
    return {**vars(info), "node_type": getattr(info.node_type, "value", info.node_type)}


def node_of(entry: Entry) -> BaseNode:
    if "kind" not in entry.fields:  # it came into the index by another door
        return TextNode(id_=entry.id, text=entry.text, metadata=titled(entry))
    fields = dict(entry.fields)
    node: BaseNode = KINDS[fields.pop("kind")](id_=entry.id, metadata=entry.metadata, **fields)
    if node.get_content(MetadataMode.NONE) != entry.text:
        node.set_content(entry.text)
    return node


def copy_of(node: BaseNode) -> BaseNode:
    """Postprocessors change the text and the metadata of the nodes that they are given."""
    return node.model_copy(update={"metadata": dict(node.metadata)})
