"""The HTTP server: LibreTranslate's API and one web page."""
