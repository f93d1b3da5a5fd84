"""Connects the library to the interpreter at import: garbage collection, tracing, exit, and pip's CUDA libraries."""

import atexit
import gc
import os
import sys

from . import _core
from ._settings import record_event, settings


def _collect() -> None:
    """The library calls this when device memory runs short, since Python's collector does not count that memory."""
    _core.release_owners()
    gc.collect()


def _nvidia_folders() -> list[str]:
    """Where pip puts NVRTC, cuBLAS and cuSOLVER: nvidia/PACKAGE/lib, or from CUDA 13 nvidia/cu13/lib."""
    roots = [os.path.join(folder, "nvidia") for folder in sys.path if os.path.isabs(folder)]
    packages = [os.path.join(root, name) for root in roots if os.path.isdir(root) for name in sorted(os.listdir(root))]
    return [os.path.join(package, "bin" if sys.platform == "win32" else "lib") for package in packages]


def _finish_trace_after_ctrl_c() -> None:
    """After a KeyboardInterrupt, Python kills itself with SIGINT, so the library's own exit handlers never run."""
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        _core.setting_set("trace", "off")


def initialize() -> None:
    """Runs once, at import. It opens no driver."""
    _core.open_callbacks(_collect, record_event)
    atexit.register(_core.close_callbacks)
    atexit.register(_finish_trace_after_ctrl_c)
    folders = _nvidia_folders()
    if folders:
        _core.setting_set("library_path", os.pathsep.join(filter(None, [settings()["library_path"], *folders])))
