"""Limits on requests. docs/server.md lists them."""

MAX_BODY_BYTES = 2 * 2**20
MAX_UPLOAD_BYTES = 20 * 2**20
BODY_TIMEOUT_SECONDS = 120

MAX_TEXT_COUNT = 1000  # in a list `q`, or the lines of a correction
MAX_TEXT_CHARACTERS = 100_000  # summed over a list `q`
MAX_FILE_PARAGRAPHS = 50_000
MAX_PARAGRAPH_CHARACTERS = 20_000  # the scheduler cannot split a paragraph, so it delays every other request

MAX_PENDING_REQUESTS = 256
MAX_PENDING_UPLOADS = 4

MAX_DOWNLOAD_COUNT = 100
MAX_DOWNLOAD_BYTES = 256 * 2**20  # summed over all stored files
DOWNLOAD_LIFETIME_SECONDS = 30 * 60
