"""When a vendor library does a step, which must never depend on what the process did before, and its handles."""

import pytest
import rigs
from fake_machine import LIBRARY, fake

PRODUCTS = """
a = gpushim.device("cuda").empty((200, 200), "f4")
for _ in range(3):
    try:
        a @ a
    except gpushim.Error as error:
        print(error)
"""


def with_fake_cublas(folder, refusals):
    library = folder / "libcublas.so"
    rigs.succeed("cc", "-shared", "-fPIC", rigs.ROOT / "tests" / "arrays" / "fake_cublas.c", "-o", library)
    libraries = {"GPUSHIM_CUDA_LIBRARY": fake("cuda"), "GPUSHIM_CUBLAS_LIBRARY": library}
    return rigs.only_vendors(folder, FAKE_CUBLAS_REFUSALS=refusals, GPUSHIM_TRACE=1, **libraries)


def products_on_a_fake_gpu(folder, refusals):
    """The errors of three products, and how many of them cuBLAS made."""
    done = rigs.run_python(PRODUCTS, with_fake_cublas(folder, refusals))
    return done.stdout.splitlines(), done.stderr.count("[CUDA] cublasSgemm_v2(")


@pytest.mark.parametrize("refusals", [0, 1])
def test_cublas_does_the_first_product_too_even_if_room_must_be_made_for_it(refusals, tmp_path):
    assert products_on_a_fake_gpu(tmp_path, refusals) == ([], 3)


def test_a_product_for_which_cublas_cannot_start_fails_and_does_not_fall_back(tmp_path):
    [error], made = products_on_a_fake_gpu(tmp_path, refusals=3)
    assert "CUBLAS_STATUS_ALLOC_FAILED; GPUSHIM_VENDOR_LIBRARIES=off" in error
    assert made == 2


def test_each_queue_has_its_own_handle_which_is_kept_for_a_later_queue(tmp_path):
    source, program = rigs.ROOT / "tests" / "arrays" / "products_on_queues.c", tmp_path / "program"
    rigs.succeed("cc", f"-I{rigs.ROOT / 'api'}", source, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-o", program)
    done = rigs.run(program, env=with_fake_cublas(tmp_path, refusals=0))
    assert done.returncode == 0, done.stderr
    counts = [done.stderr.count(f"[CUDA] cublas{name}_v2(") for name in ("Sgemm", "Create")]
    assert counts == [20, 5]


@pytest.mark.parametrize("earlier", ["", "gpushim.driver('clblast')"])
def test_clblast_stays_out_when_another_library_loads_libopencl_later(earlier, pocl):
    steps = ["import ctypes, gpushim", "gpushim.device('opencl')", earlier, "ctypes.CDLL('libOpenCL.so.1')"]
    script = "\n".join([*steps, "print(gpushim.driver('clblast').reason)"])
    assert "CLBlast links libOpenCL" in rigs.run_python(script, pocl | {"GPUSHIM_OPENCL_LIBRARY": rigs.POCL}).stdout
