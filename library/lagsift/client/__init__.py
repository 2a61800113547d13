"""The same analyses, run on a server."""
