"""Results for people: in plain words, as text for a terminal, and as a page."""
