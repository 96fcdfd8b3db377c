"""The files in a folder or an archive, read in place. Nothing is unpacked to disk."""

import json
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tunescape.errors import InputError
from tunescape.landscapes.tables import check_file_size

LARGEST_STREAM = 32 * 2**30  # of files that are never in memory whole
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".archive")
_DEEPEST = 3  # folders below the one that is given


@dataclass(frozen=True)
class Member:
    name: str  # without its folders
    where: str
    size: int
    open: Callable[[], IO[bytes]]  # in an archive, only until the next member is asked for

    def json(self) -> Any:
        check_file_size(self.where, self.size)
        with self.open() as file:
            return json.load(file)


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(_ARCHIVES)


def members(path: Path) -> Iterator[Member]:
    """A plain file is its own only member. Hidden files, such as macOS adds, are passed over."""
    if path.is_dir():
        yield from map(member_at, files_below(path))
    elif not is_archive(path):
        yield _within_limit(member_at(path))
    else:
        check_file_size(path, path.stat().st_size, LARGEST_STREAM)
        with expecting(path, "a whole zip or tar archive"):
            for name, size, opener in _packed(path):
                if not (base := PurePosixPath(name).name).startswith("."):
                    yield _within_limit(Member(base, f"{path}/{name}", size, opener))


def member_at(path: Path) -> Member:
    return Member(path.name, str(path), path.stat().st_size, lambda: path.open("rb"))


def files_below(path: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(path):
        deepest = len(Path(folder).relative_to(path).parts) >= _DEEPEST
        folders[:] = [] if deepest else sorted(name for name in folders if name[0] != ".")
        paths = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        yield from filter(Path.is_file, paths)


@contextmanager
def expecting(where: object, what: str) -> Iterator[None]:
    """Turns a file's damage, or another layout than its reader knows, into one line."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{where} is not {what}: it lacks {error}") from error
    except (
        *(AttributeError, IndexError, TypeError, ValueError, RuntimeError),
        *(EOFError, OSError, tarfile.TarError, zipfile.BadZipFile, zlib.error),
    ) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{where} is not {what}: {cause}") from error


def _packed(path: Path) -> Iterator[tuple[str, int, Any]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, partial(zipped.open, entry)
    else:
        with tarfile.open(path) as tar:
            for item in tar:
                if item.isfile():
                    yield item.name, item.size, partial(tar.extractfile, item)


def _within_limit(member: Member) -> Member:
    check_file_size(member.where, member.size, LARGEST_STREAM)
    return member
