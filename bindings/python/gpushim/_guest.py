"""What the library is told about the interpreter, once. None of it opens a driver."""

import atexit
import ctypes
import gc
import os
import sys

from . import _core
from ._native import ask, call
from ._settings import settings


def _collect(_user: int | None, _device: int | None, _size: int) -> None:
    _core.drop_owners()
    gc.collect()


_collector = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint64)(_collect)


def _nvidia_folders() -> list[str]:
    """Where pip puts NVRTC, cuBLAS and cuSOLVER: nvidia/PACKAGE/lib, or from CUDA 13 nvidia/cu13/lib."""
    roots = [os.path.join(folder, "nvidia") for folder in sys.path if os.path.isabs(folder)]
    packages = [os.path.join(root, name) for root in roots if os.path.isdir(root) for name in sorted(os.listdir(root))]
    return [os.path.join(package, "bin" if sys.platform == "win32" else "lib") for package in packages]


def _leave() -> None:
    """No callback may come while the interpreter is taken down."""
    ask("collector_remove", _collector, None)
    ask("trace_listen", None, None)


def settle_in() -> None:
    call("collector_add", _collector, None)
    atexit.register(_leave)
    if folders := _nvidia_folders():
        call("setting_set", "library_path", os.pathsep.join(filter(None, [settings()["library_path"], *folders])))
