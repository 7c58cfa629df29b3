"""A text format's file as a template: markup that is copied, and segments that are translated."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from lowmt.documents.segments import Code, Segment
from lowmt.documents.translator import SegmentTranslator

type Template = list[str | TemplateSegment]


class TemplateSegment(Segment, ABC):
    """A segment whose codes have a string or a `Template` as their markup. An image's has its description, say."""

    @abstractmethod
    def render(self) -> str:
        """Return the content as markup."""


def translate_template(template: Template, translator: SegmentTranslator) -> str:
    translator.translate_segments(iterate_segments(template))
    return render_template(template)


def render_template(template: Template | str) -> str:
    if isinstance(template, str):
        return template
    return "".join(part if isinstance(part, str) else part.render() for part in template)


def iterate_segments(template: Template) -> Iterator[TemplateSegment]:
    """Yield the segments of `template`, and those inside their codes."""
    for part in template:
        if not isinstance(part, str):
            yield part
            for item in part.content:
                if isinstance(item, Code) and not isinstance(item.markup, str):
                    yield from iterate_segments(item.markup)
