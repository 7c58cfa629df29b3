"""Translate the text of a document, and keep everything else. `translation` has the entry points."""
