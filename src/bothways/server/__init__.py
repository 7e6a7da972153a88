"""An HTTP API and a search page for an index. See docs/server.md."""

from bothways.errors import needs_extra

with needs_extra("server", "The HTTP server"):
    from bothways.server.app import create_app
    from bothways.server.serving import listen, running, serve, url_of

__all__ = ["create_app", "listen", "running", "serve", "url_of"]
