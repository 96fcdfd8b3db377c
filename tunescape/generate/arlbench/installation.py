"""The pinned Python environment that the ARLBench release needs."""

import hashlib
import logging
import platform
import subprocess
import tempfile
from pathlib import Path

import platformdirs

from tunescape.errors import InputError, TunescapeError
from tunescape.landscapes.files import DRAFT_PREFIX
from tunescape.landscapes.settings import FLAG

RELEASE = "0.1.3"
_FOLDER = Path(__file__).parent
_VERSION_PROBE = "from importlib.metadata import version; print(version('arlbench'))"
log = logging.getLogger(__name__)


def install(out: str | Path | None = None, cuda: bool = False) -> Path:
    """The environment's folder, made unless it is there. It appears whole or not at all."""
    pins = _FOLDER / ("cuda.txt" if FLAG.legal(cuda, "cuda") else "cpu.txt")
    folder = Path(out or _default_folder(pins)).expanduser().absolute()
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        check(folder)
        return folder
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise InputError("ARLBench needs envpool, which runs only on x86-64 Linux")
    log.info("installing ARLBench %s in %s, which is done once", RELEASE, folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder.parent) as scratch:
        draft = Path(scratch, "environment")
        _uv("venv", "--relocatable", "--python", "3.11", draft)  # envpool has no later wheels
        _uv("pip", "install", "--compile-bytecode", "--python", interpreter(draft), "-r", pins)
        try:
            draft.rename(folder)
        except OSError:
            check(folder)  # another process was first
    return folder


def interpreter(folder: str | Path) -> Path:
    return Path(folder, "bin", "python")


def check(folder: Path) -> None:
    python = interpreter(folder)
    if not python.exists():
        raise InputError(f"{folder} is not a Python environment: it has no bin/python")
    probe = subprocess.run([python, "-I", "-c", _VERSION_PROBE], capture_output=True, text=True)
    if (found := probe.stdout.strip()) != RELEASE:
        raise InputError(
            f"{folder} has {f'ARLBench {found}' if found else 'no ARLBench'}, and {RELEASE} is "
            "needed; `tunescape install-arlbench` makes an environment that has it"
        )


def _default_folder(pins: Path) -> Path:
    content = b"".join(path.read_bytes() for path in sorted({pins, _FOLDER / "cpu.txt"}))
    name = f"arlbench-{pins.stem}-{hashlib.sha256(content).hexdigest()[:8]}"
    return platformdirs.user_data_path("tunescape") / name


def _uv(*arguments: str | Path) -> None:
    from uv import find_uv_bin  # 20 MB, which a checkout that only trains can do without

    # Away from the working folder, whose project may have settings of its own for uv.
    command = [find_uv_bin(), "--quiet", "--directory", "/", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise TunescapeError(f"ARLBench could not be installed: {result.stderr.strip()[-500:]}")
