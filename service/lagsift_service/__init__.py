"""The HTTP service: routes and file reading."""
