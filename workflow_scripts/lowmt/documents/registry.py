"""The document formats and their suffixes. Each is the module of that name in `formats/`, imported when it is used."""

SUFFIXES_BY_FORMAT = {
    "text": (".txt",),
    "docx": (".docx",),
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown"),
    "srt": (".srt",),
    "vtt": (".vtt",),
    "po": (".po", ".pot"),
    "xliff": (".xlf", ".xliff", ".sdlxliff", ".mqxliff"),
    "usfm": (".usfm", ".sfm"),
    "xlsx": (".xlsx", ".xlsm"),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
}
TABLE_FORMATS = frozenset({"xlsx", "csv", "tsv"})
BINARY_FORMATS = frozenset({"docx", "xlsx"})
FORMATS_BY_SUFFIX = {suffix: name for name, suffixes in SUFFIXES_BY_FORMAT.items() for suffix in suffixes}
SUPPORTED_SUFFIXES = tuple(FORMATS_BY_SUFFIX)
