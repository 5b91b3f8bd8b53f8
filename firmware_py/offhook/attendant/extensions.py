"""The extensions that a directory lists: the only numbers that a caller may key."""

from offhook.blob import Blob
from offhook.index import Index

EXTENSIONS = b"extn"
EXTENSIONS_FILE = "extensions"


def is_extension(blob: Blob, keys: str) -> bool:
    """The index goes by all but the last two figures, and holds a byte for each such ending."""
    place = Index(blob).find(keys[:-2]) if len(keys) > 1 and keys.isdigit() else None
    return place is not None and int(keys[-2:]) in list(blob.view(*place))
