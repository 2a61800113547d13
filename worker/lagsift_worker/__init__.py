"""The Celery worker: tasks call analyses, and analyses call kernels."""
