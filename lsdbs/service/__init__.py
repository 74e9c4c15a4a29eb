"""A warm cluster behind an HTTP API and a page. All but the client needs the extra `serve`."""
