"""Reads XML into elements that know their lines. It opens no other file, and no address."""

from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from offhook_tools.errors import OffhookError

LINE = " line"  # an attribute that no document can have


def read_xml(path: Path, content: bytes) -> ElementTree.Element:
    """A name in a namespace is `namespace name`."""
    parser, builder = expat.ParserCreate(namespace_separator=" "), ElementTree.TreeBuilder()

    def start(name: str, attributes: dict[str, str]) -> None:
        builder.start(name, {**attributes, LINE: str(parser.CurrentLineNumber)})

    def refuse_entity(name: str, *_: object) -> None:
        raise ValueError(f"write out the entity &{name}; where it is used")

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        cause = str(error).partition(": line")[0]
        raise OffhookError(f"{path}:{parser.CurrentLineNumber}: bad XML: {cause}") from None
    return builder.close()


def name_of(element: ElementTree.Element) -> str:
    """Without its namespace."""
    return element.tag.rpartition(" ")[2]


def line_of(element: ElementTree.Element) -> int:
    return int(element.attrib[LINE])
