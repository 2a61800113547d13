"""The HTTP service: FastAPI over the library and the store."""
