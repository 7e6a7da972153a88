"""Metadata filters: the `where` language, and the keys that every back end indexes."""
