"""The devices that sub-groups are tested on."""

import pickle

import intel
import pytest
import rigs
from command_line import newest_clang, on_gpu

RUN_LAUNCHES = """
    import pickle
    with open("launches.pickle", "rb") as file:
        source, options, launches = pickle.load(file)
    program = gpushim.load(source, **options)
    results = []
    for name, arguments, size, local in launches:
        arguments = [program.device.array(one) if isinstance(one, np.ndarray) else one for one in arguments]
        program[name](*arguments, size=size, local=local)
        results.append([one.numpy() for one in arguments if isinstance(one, gpushim.Array)])
    with open("results.pickle", "wb") as file:
        pickle.dump(results, file)
"""


@pytest.fixture
def environment_of(tmp_path):
    def environment(name):
        device, _, variant = name.partition("-")
        if device == "intel":
            return intel.cpu(tmp_path, GPUSHIM_DEVICE="opencl")
        env = on_gpu("cuda") if device == "cuda" else rigs.only_vendors(tmp_path, GPUSHIM_DEVICE="host")
        if variant == "baseline":
            return env | {"GPUSHIM_HOST_TARGET": "x86-64"}
        return env | (newest_clang() if variant == "newest" else {})

    return environment


@pytest.fixture
def run(device, environment_of, tmp_path):
    """Builds a source for the test's device, and runs each (kernel, arguments, size, local).

    It returns each launch's arrays as that launch leaves them.
    """
    env = environment_of(device)

    def run_launches(source, launches, **options):
        (tmp_path / "launches.pickle").write_bytes(pickle.dumps((source, options, launches)))
        rigs.run_python(RUN_LAUNCHES, env, cwd=tmp_path)
        return pickle.loads((tmp_path / "results.pickle").read_bytes())

    return run_launches
