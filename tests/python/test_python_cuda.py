"""CUDA C++ and bundles of it, on an NVIDIA GPU."""

import math

import numpy as np
import pytest
import rigs
from cuda_rigs import KERNELS, SAXPY_CL, SAXPY_CU


@pytest.fixture
def hopper(cuda):
    if cuda.major != 9:
        pytest.skip("it needs an sm_90 card")
    return cuda


def test_the_standard_headers_compute_what_c_does(gpushim, cuda):
    results = cuda.zeros(10, "f8")
    gpushim.load_file(KERNELS / "standard.cu", cuda).standard(results, size=1)
    assert results.numpy().tolist() == [4, 2.25, 2, 2.5, math.inf, -math.inf, 1, 3, math.log(2), 1 / math.pi]


def test_nvidias_libraries_run_and_leave_templates_free_to_compile_later(gpushim, cuda):
    program = gpushim.load_file(KERNELS / "libraries.cu", cuda)
    results = cuda.zeros(4, "f4")
    program.libraries(results, size=64, local=64)
    assert results.numpy().tolist() == [sum(range(64)), sum(range(32)), 5 + 2 + 1, 0.75]

    a, b = np.random.default_rng(1).integers(-4, 5, (2, 16, 16)).astype("f2")
    product = cuda.zeros((16, 16), "f4")
    program.tensor_product(cuda.array(a), cuda.array(b), product, size=32, local=32)
    assert np.array_equal(product.numpy(), a.astype("f4") @ b.astype("f4"))
    program["one<float>"](results, size=1)
    assert results.numpy()[0] == 1


def test_a_whole_program_keeps_all_that_its_kernel_uses(gpushim, cuda):
    values = cuda.array(np.array([1, 2], "f4"))
    gpushim.load_file(KERNELS / "whole_program.cu", cuda).apply(np.float32(2).tobytes(), values, size=2)
    assert values.numpy().tolist() == [(x + 3) * 2 + 100 + 4 + 2000 for x in (1, 2)]


def test_bfloat16_and_vectors_take_only_their_own_elements(gpushim, cuda):
    kernel = gpushim.load("#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* b, float3* v) {}", cuda).k
    brains, triples = cuda.zeros(4, gpushim.bfloat16), cuda.zeros((5, 3), "f4")
    kernel(brains, triples, size=1)
    for wrong in ((cuda.zeros(4, "f2"), triples), (cuda.zeros(4, "f4"), triples), (brains, cuda.zeros((5, 3), "f8"))):
        with pytest.raises(gpushim.Error, match="takes a buffer of"):
            kernel(*wrong, size=1)


def test_a_kernel_that_synchronises_its_grid_is_launched_cooperatively(gpushim, cuda):
    program = gpushim.load_file(KERNELS / "launches.cu", cuda)
    kernel, largest = program.count_blocks, program.count_blocks.resident_groups(128)
    assert (kernel.cooperative, program.ranks.cooperative) == (True, False)
    assert largest >= cuda.compute_units
    for grid, blocks in ((3, 3), ("max", largest)):
        counts = cuda.zeros(2, "u4")
        kernel(counts, grid=grid, local=128)
        assert counts.numpy().tolist() == [blocks, blocks**2]
    with pytest.raises(gpushim.Error, match=f"can run {largest} of this size"):
        kernel(counts, grid=largest + 1, local=128)

    counts, graph = cuda.zeros(2, "u4"), cuda.new_graph()
    graph.launch(kernel, counts, grid="max", local=128)
    graph.replay()
    assert counts.numpy().tolist() == [largest, largest**2]


def test_occupancy_falls_with_shared_memory_and_with_small_blocks(gpushim, cuda):
    kernel = gpushim.load_file(SAXPY_CU, cuda).saxpy
    threads = cuda.maxThreadsPerMultiProcessor * cuda.compute_units
    assert kernel.occupancy == 100
    assert kernel.resident_groups(kernel.best_local_items) * kernel.best_local_items == threads
    assert kernel.resident_groups(128, shared_bytes=cuda.local_memory) == cuda.compute_units
    bounded = gpushim.load("__global__ void __launch_bounds__(32) k() {}", cuda).k
    assert bounded.best_local_items == 32
    assert bounded.occupancy == 100 * bounded.resident_groups(32) * 32 // threads < 100


def neighbours(blocks, cluster, threads):
    return np.repeat([block - block % cluster + (block + 1) % cluster for block in range(blocks)], threads)


def test_clusters_are_declared_or_given(gpushim, hopper):
    program = gpushim.load_file(KERNELS / "launches.cu", hopper)
    assert (list(program.in_pairs.required_cluster), list(program.in_any_cluster.required_cluster)) == (
        [2, 1, 1],
        [0] * 3,
    )
    values = hopper.zeros(64, "u4")
    program.in_pairs(values, size=64)
    assert np.array_equal(values.numpy(), neighbours(2, 2, 32))
    for cluster in (1, 4, 16):
        values = hopper.zeros(32 * 32, "u4")
        program.in_any_cluster(values, grid=32, local=32, cluster=cluster)
        assert np.array_equal(values.numpy(), neighbours(32, cluster, 32))

    blocks = program.in_any_cluster.resident_groups(64, cluster=8)
    values = hopper.zeros(blocks * 64, "u4")
    program.in_any_cluster(values, grid="max", local=64, cluster=8, cooperative=True)
    assert np.array_equal(values.numpy(), neighbours(blocks, 8, 64))


def test_a_graph_keeps_and_changes_a_steps_cluster_size(gpushim, hopper):
    kernel = gpushim.load_file(KERNELS / "launches.cu", hopper).in_any_cluster
    first, second, graph = hopper.zeros(256, "u4"), hopper.zeros(256, "u4"), hopper.new_graph()
    step = graph.launch(kernel, first, grid=8, local=32, cluster=4)
    graph.replay()
    graph.set_argument(step, 0, second)
    graph.replay()
    assert np.array_equal(first.numpy(), neighbours(8, 4, 32))
    assert np.array_equal(second.numpy(), neighbours(8, 4, 32))
    graph.launch(kernel, second, grid=8, local=32, cluster=2, step=step)
    graph.replay()
    assert np.array_equal(second.numpy(), neighbours(8, 2, 32))


def test_code_for_this_architecture_alone_compiles_with_no_flag(gpushim, hopper):
    text = '__global__ void k(float* y) { asm volatile("wgmma.fence.sync.aligned;"); *y = 1; }'
    for code in (gpushim.Code.of(text), gpushim.Code.of(text).pack()):
        y = hopper.zeros(1, "f4")
        gpushim.load(code, hopper).k(y, size=128, local=128)
        assert y.numpy()[0] == 1


@pytest.mark.parametrize(
    ("file", "kind"),
    [("saxpy.cu", "cuda_cpp"), ("generated/saxpy.ptx", "ptx"), ("generated/saxpy.fatbin", "fatbin")],
)
def test_a_twin_of_each_kind_runs_in_launches_and_graphs(gpushim, cuda, file, kind):
    bundle = gpushim.Code.read(SAXPY_CL).pack(more=[gpushim.Code.read(rigs.KERNELS / file)])
    kernel = gpushim.load(bundle, cuda).saxpy
    assert kernel.compiled_from == kind
    x, y, graph = cuda.array(np.ones(7, "f4")), cuda.zeros(7, "f4"), cuda.new_graph()
    kernel(2, x, y, size=7)
    graph.launch(kernel, 3, x, y, size=7)
    graph.replay()
    assert y.numpy().tolist() == [5] * 7
    with pytest.raises(gpushim.Error, match="CUDA has no global offset"):
        kernel(2, x, y, size=3, offset=1)
    with pytest.raises(gpushim.Error, match="takes a buffer of f32"):
        kernel(2, x, cuda.zeros(7, "f8"), size=7)


def test_several_local_arguments_lie_in_dynamic_shared_memory_as_documented(gpushim, cuda):
    portable = gpushim.Code.of("kernel void k(local char* a, global uint* size, local double* b) {}")
    tuned = gpushim.Code.of(
        '__global__ void k(unsigned* size) { asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(*size)); }'
    )
    size = cuda.zeros(1, "u4")
    gpushim.load(portable.pack(more=[tuned]), cuda).k(gpushim.Local(20), size, gpushim.Local(64 << 10), size=1)
    assert size.numpy()[0] == 32 + (64 << 10)


def test_a_bundle_has_its_templates_and_globals(gpushim, cuda):
    options = {"defines": {"WITH_GLOBAL": 1}, "instantiate": ["scale<unsigned>"]}
    program = gpushim.load(gpushim.Code.read(rigs.KERNELS / "templates.cu").pack(options), cuda)
    values = cuda.array(np.array([1, 2], "u4"))
    program["scale<unsigned>"](3, values, size=2)
    program.count_launch(size=1)
    assert (values.numpy().tolist(), program.variable("launches", "i4").numpy().tolist()) == ([3, 6], [1])
