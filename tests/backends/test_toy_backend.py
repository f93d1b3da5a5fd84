"""A fourth backend is one folder and one line, and no shared code mistakes it for one of the three."""

import json
import shutil

import pytest
import rigs

pytestmark = [pytest.mark.exhaustive, pytest.mark.xdist_group("toy")]

BENCHMARK = "bench/overhead/gpushim-bench"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """The build folder of a copy of the tree that has the toy, with the library built."""
    tree = tmp_path_factory.mktemp("toy") / "tree"
    shutil.copytree(rigs.ROOT, tree, symlinks=True, ignore=left_out)
    shutil.copytree(rigs.ROOT / "tests/backends/toy", tree / "backends/toy")
    with (tree / "backends/list.def").open("a") as backends:
        backends.write("GPUSHIM_BACKEND(toy)\n")

    options = ["-Doptimization=0", "-Dunity=on", "-Dwerror=true", "-Dtoolkit_include=off"]
    rigs.succeed("meson", "setup", "build", *options, cwd=tree)
    rigs.succeed("meson", "compile", "-C", "build", "gpushim:shared_library", cwd=tree)
    return tree / "build"


def left_out(folder, names):
    is_root = folder == str(rigs.ROOT)
    return [name for name in names if is_root and name.startswith((".", "build", "dist", "bindings", "tests"))]


@pytest.fixture
def run_python(build, no_driver):
    """Runs a script on the usual Python package, over the library that has the toy."""

    def run(script, **settings):
        return rigs.run_python(script, no_driver | {"LD_PRELOAD": str(build / "api/libgpushim.so")} | settings)

    return run


def test_selectors_know_its_name_and_its_type(run_python):
    done = run_python(
        """
        for selector in ("", "toy", "toy:0", "accelerator", "cpu", "gpu"):
            print(*[device.id for device in gpushim.devices(selector)], sep=",")
        """
    )
    assert done.stdout.splitlines() == ["host,toy:0", "toy:0", "toy:0", "toy:0", "host", ""]


@pytest.mark.parametrize(("selector", "is_opened"), [("cpu", False), ("accelerator", True)])
def test_it_is_opened_only_for_a_type_that_it_has(run_python, selector, is_opened):
    done = run_python(f"gpushim.devices({selector!r})", GPUSHIM_TRACE="1")
    assert ("[Toy] opened" in done.stderr) == is_opened


def test_the_list_of_backends_takes_it_and_messages_name_it(run_python):
    done = run_python(
        """
        try:
            gpushim.configure(backends="hip")
        except gpushim.Error as error:
            print(error)
        print(*[device.id for device in gpushim.devices()])
        """,
        GPUSHIM_BACKENDS="toy",
    )
    message, devices = done.stdout.splitlines()
    assert "expected cuda, opencl, host or toy" in message
    assert devices == "toy:0"


def test_data_comes_back_by_each_route(run_python):
    run_python(
        """
        for count in (1, 100_000, 20_000_000):
            values = np.arange(count, dtype=np.int32)
            assert (gpushim.device("toy").array(values).numpy() == values).all()
        """
    )


def test_the_trace_gives_its_work_its_own_label(run_python, tmp_path):
    trace = tmp_path / "trace.json"
    run_python('gpushim.device("toy").array(np.arange(4)).numpy()', GPUSHIM_TRACE=str(trace))
    events = json.loads(trace.read_text())
    labels = {event["cat"] for event in events if event["name"] in ("write", "read")}
    assert len(labels) == 1
    assert "Toy" in labels.pop()


def test_a_product_is_not_given_to_another_backends_library(run_python):
    done = run_python(
        """
        matrix = gpushim.device("toy").array(np.ones((64, 64), np.float32))
        try:
            matrix @ matrix
        except gpushim.Error as error:
            print(error)
        """,
        GPUSHIM_VENDOR_LIBRARIES="always",
        GPUSHIM_TRACE="1",
    )
    assert "is OpenCL C, which only CUDA, OpenCL or host can run" in done.stdout
    assert "blas" not in done.stderr.lower()


def test_python_does_not_share_its_memory(run_python):
    done = run_python(
        """
        array = gpushim.device("toy").array(np.arange(4))
        try:
            np.from_dlpack(array)
        except BufferError:
            print("refused", hasattr(array, "__cuda_array_interface__"))
        """
    )
    assert done.stdout == "refused False\n"


def test_the_benchmark_says_that_it_has_no_raw_side(build, no_driver):
    rigs.succeed("meson", "compile", "-C", build, BENCHMARK)
    done = rigs.run(build / BENCHMARK, "--device", "toy", env=no_driver)
    assert (done.returncode, done.stdout) == (1, "")
    assert "no raw side for the backend toy" in done.stderr
