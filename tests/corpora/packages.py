"""Downloads Debian packages, and unpacks them under the build folder, where they stay between runs."""

import re
import shutil
import tempfile
from pathlib import Path

import rigs

FOLDER = rigs.BUILD / "corpora"

# The one file or folder that is kept of each package.
WANTED = {
    "clpeak": "usr/bin/clpeak",
    "darktable": "usr/share/darktable/kernels",
    "hashcat-data": "usr/share/hashcat/OpenCL",
    "libclblast1": "usr/lib/*/libclblast.so.*.*",
    "libviennacl-dev": "usr/include/viennacl",
    "python-pyopencl-doc": "usr/share/doc/*/examples",
    "python3-scipy": "usr/lib/python3/dist-packages/scipy/misc/face.dat",
    "python3-pyopencl": "usr/lib/python3/dist-packages/pyopencl/cl",
}


def made_once(name, make):
    """Returns the folder, which `make` fills the first time. Tests run in parallel, so it appears by a rename."""
    folder = FOLDER / name
    if not folder.exists():
        FOLDER.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            made = Path(scratch) / "made"
            made.mkdir()
            make(made)
            try:
                made.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    return folder


def download(folder):
    """It keeps its own package lists, which need no root and cannot be missing or stale."""
    scratch = folder.parent
    (scratch / "lists").mkdir()
    apt = ["apt-get", "-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
    rigs.succeed(*apt, "update")
    rigs.succeed(*apt, "download", *WANTED, cwd=scratch)
    for package, pattern in WANTED.items():
        rigs.succeed("dpkg", "-x", *scratch.glob(f"{package}_*.deb"), scratch / package)
        [wanted] = (scratch / package).glob(pattern)
        (folder / package).mkdir()
        shutil.move(wanted, folder / package)


def unpacked(package):
    [wanted] = (made_once("packages", download) / package).iterdir()
    return wanted


def strings(binary):
    """The long texts that are compiled into a program."""
    return [text.decode() for text in re.findall(rb"[\t\n -~]{1000,}", binary.read_bytes())]


def shortest_with(texts, *marks):
    """The shortest text that has all the marks."""
    return min((text for text in texts if all(mark in text for mark in marks)), key=len)
