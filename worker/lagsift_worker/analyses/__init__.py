"""One file for each kind of analysis. They know nothing of Celery, Redis or HTTP."""
