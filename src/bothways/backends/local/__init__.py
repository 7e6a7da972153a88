"""The embedded back end: immutable segment files, and a commit log that names them."""
