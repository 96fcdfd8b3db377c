"""Files that appear whole or not at all, without locks, so that they are safe on NFS and Lustre."""

import errno
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tunescape.errors import InputError

DRAFT_PREFIX = ".draft-"
_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which then takes the place of `path`."""
    with _draft_of(path) as draft:
        yield draft
        _flush(draft)
        draft.replace(path)


def create(path: Path, content: bytes) -> bool:
    """Write `path` unless it exists. Of several processes that try at once, one gets True."""
    with _draft_of(path) as draft:
        draft.write_bytes(content)
        _flush(draft)
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            return False
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
                raise
            if path.exists():  # a file system without hard links leaves this short race
                return False
            draft.replace(path)
    return True


@contextmanager
def unless_vanished() -> Iterator[None]:
    """Another process may delete a file at any time. From another node, NFS calls it stale."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ESTALE):
            raise


def check_writable(folder: str | Path) -> None:
    """For before long work. The folder need not exist yet."""
    path = Path(folder).expanduser().absolute()
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write in {folder}: {nearest} is not a writable folder")


def output_file(out: str | Path, source: object = None) -> Path:
    """`out` as a path that may be replaced, which the input at `source` may not."""
    path = Path(out).expanduser()
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; name a file to write")
    if isinstance(source, str | Path) and path.resolve() == Path(source).expanduser().resolve():
        raise InputError(f"{path} is the input; name another file to write")
    check_writable(path.parent)
    return path


def remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{DRAFT_PREFIX}*"):
        with unless_vanished():
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                draft.unlink()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    draft = path.with_name(f"{DRAFT_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:  # name the file that the user knows
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(error.errno, f"cannot write {path}: {cause}") from error


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
