"""The Celery worker: it takes jobs from the store, and runs the library's analyses."""
