"""lowmt turns a low-resource language's text into a translation system."""

from typing import TYPE_CHECKING, Any

from lowmt.errors import LowmtError

if TYPE_CHECKING:
    from lowmt.export.translator import Translator

__version__ = "0.2.0.dev0"
__all__ = ["LowmtError", "Translator"]


def __getattr__(name: str) -> Any:
    """Import `Translator` on first use, since most importers of this package do not need its libraries."""
    if name != "Translator":
        raise AttributeError(f"module 'lowmt' has no attribute {name!r}")
    from lowmt.export.translator import Translator

    return Translator
