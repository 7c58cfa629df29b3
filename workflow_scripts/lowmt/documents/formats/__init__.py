"""One module for each document format. Each defines `translate_content(document, translator) -> bytes`."""
