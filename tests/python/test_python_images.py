"""Images, samplers, rectangular copies and mapping from Python."""

import gc
import pickle

import numpy as np
import pytest
import rigs
from fake_machine import fake

KERNELS = rigs.ROOT / "tests" / "bindings" / "images.cl"
AXES = {"1d": (5,), "1d_buffer": (5,), "1d_array": (3, 5), "2d": (3, 5), "2d_array": (2, 3, 5), "3d": (2, 3, 5)}
_programs = {}


@pytest.fixture
def program(device):
    if device not in _programs:
        _programs[device] = device.load_file(KERNELS)
    return _programs[device]


def counting(shape, dtype):
    return (np.arange(np.prod(shape)).reshape(shape) % 127).astype(dtype)


def seen_by_kernel(program, image):
    out = program.device.empty((*image.size[::-1], 4), "float32")
    program[f"dump_{image.kind}"](image, out, size=image.size)
    return out.numpy()


def same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("kind", AXES)
def test_every_kind_has_numpys_axes_in_kernels_and_regions(device, program, kind):
    pixels = counting((*AXES[kind], 4), "float32")
    image = device.image(pixels, kind=kind)
    assert (image.kind, image.shape, image.dtype, image.size) == (kind, pixels.shape, "float32", AXES[kind][::-1])
    same(seen_by_kernel(program, image), pixels)
    for key in [(slice(1, None),) * len(AXES[kind]), (-1,), (slice(1, 2), ...), (1, slice(1, 3))[: len(AXES[kind])]]:
        same(image[key].numpy(), pixels[key])
        pixels[key] *= -2
        image[key] = pixels[key]
        same(image.numpy(), pixels)
    image[1:].fill((1, 2, 3, 4))
    pixels[1:] = 1, 2, 3, 4
    same(image.array().numpy(), pixels)


def test_the_shape_chooses_the_kind_and_the_order(host):
    shapes = [(5,), (3, 5), (3, 5, 1), (3, 5, 2), (3, 5, 3), (2, 3, 5, 4)]
    made = [host.empty_image(shape, "uint8") for shape in shapes]
    assert [f"{image.kind} {image.order}" for image in made] == ["1d r", "2d r", "2d r", "2d rg", "2d rgb", "3d rgba"]
    assert [image.numpy().shape for image in made] == shapes


@pytest.mark.parametrize(
    ("dtype", "scale"), [("u1", 255), ("i1", 127), ("u2", 65535), ("i2", 32767), ("f2", 1), (">f4", 1), ("f8", 1)]
)
def test_small_integers_are_normalized_and_floats_are_not(host, dtype, scale):
    pixels = counting((3, 5, 4), dtype)
    image = host.image(pixels)
    np.testing.assert_allclose(seen_by_kernel(host.load_file(KERNELS), image), pixels / scale, rtol=1e-6)
    same(image.numpy(), pixels.astype("float32" if dtype in (">f4", "f8") else dtype))


def test_integers_can_stay_integers(device, program):
    out = device.empty((3, 5, 4), "uint32")
    for dtype, normalized in (("uint8", False), ("uint32", None), ("uint64", None)):
        program.dump_integers(device.image(counting(out.shape, dtype), normalized=normalized), out, size=(5, 3))
        same(out.numpy(), counting(out.shape, "uint32"))


def test_the_order_says_which_channel_is_which(host):
    program = host.load_file(KERNELS)
    cases = {"a": "0001", "ra": "1002", "bgra": "3214", "argb": "2341", "intensity": "1111", "bgr": "321x"}
    for order, expected in cases.items():
        image = host.image(np.uint8([[[1, 2, 3, 4][: 1 if order == "intensity" else len(order)]]]), order=order)
        seen = np.rint(seen_by_kernel(program, image) * 255).ravel()
        assert seen.tolist() == [255 if digit == "x" else int(digit) for digit in expected], order


@pytest.mark.parametrize(("dtype", "white"), [("uint8", 255), ("float32", 1)])
def test_three_channels_are_opaque_and_come_back_as_three(device, program, dtype, white):
    pixels = counting((3, 5, 3), dtype)
    for given in (pixels, device.array(pixels)):
        image, out = device.image(given), device.empty_image(pixels.shape, dtype)
        same(seen_by_kernel(program, image)[..., 3], np.ones((3, 5), "float32"))
        program.invert(image, out, size=out.size)
        same(out.numpy(), white - pixels)
        same(out[1:, 2:].array().numpy(), white - pixels[1:, 2:])
    image.fill((1, 0, 1))
    assert seen_by_kernel(program, image)[2, 4].tolist() == [1, 0, 1, 1]


def test_pixels_come_from_and_go_to_any_layout(gpushim, device):
    whole = counting((6, 8, 4), "float32")
    on_device = device.array(whole)
    views = [lambda x: x[1:5, 2:7], lambda x: x[::-1, ::2], lambda x: x.transpose(1, 0, 2), lambda x: x[:, :1]]
    for view in views:
        for source in (whole, on_device, on_device.astype("float16"), gpushim.device("host").array(whole)):
            image = device.empty_image(view(whole).shape)
            image.set(view(source))
            same(image.numpy(), view(whole))
        expected, host_out, device_out = np.zeros_like(whole), np.zeros_like(whole), device.zeros(whole.shape, "f4")
        view(expected)[...] = view(whole)
        image.numpy(out=view(host_out))
        image.array(out=view(device_out))
        same(host_out, expected)
        same(device_out.numpy(), expected)


def test_another_librarys_tensor_is_taken_through_dlpack(device):
    pixels = counting((5, 3), "uint8").T

    class Tensor:
        __dlpack__, __dlpack_device__ = staticmethod(pixels.__dlpack__), staticmethod(pixels.__dlpack_device__)

    same(device.image(Tensor()).numpy(), pixels)


def test_pil_images_give_their_colours_in_every_mode(host):
    pil = pytest.importorskip("PIL.Image")
    pixels = np.uint8([[[255, 0, 0], [0, 0, 255]]])
    for mode in ("RGB", "P", "CMYK", "HSV"):
        same(host.image(pil.fromarray(pixels).convert(mode)).numpy(), pixels)
    same(host.image(pil.new("1", (2, 1), 1)).numpy(), np.uint8([[255, 255]]))
    same(host.image(pil.new("LA", (1, 1), (7, 9))).numpy(), np.uint8([[[7, 7, 7, 9]]]))


def test_regions_are_copied_between_images_even_if_they_overlap(gpushim, device):
    pixels = counting((4, 6, 4), "uint8")
    image, other = device.image(pixels), gpushim.device("host").image(pixels)
    copied, row = device.image(image[1:3, 2:]), device.image(image[2])
    assert (row.kind, row.shape) == ("1d", (6, 4))
    image[1:, 1:] = image[:-1, :-1]
    image[0, :2] = other[3, 4:]
    same(copied.numpy(), pixels[1:3, 2:])
    expected = pixels.copy()
    expected[1:, 1:], expected[0, :2] = pixels[:-1, :-1], pixels[3, 4:]
    same(np.array(image), expected)


def test_an_image_of_a_buffer_shares_a_device_array(device):
    array = device.zeros((5, 4), "float32")
    image = device.image(array, kind="1d_buffer")
    image[1:3].fill(7)
    assert image.buffer is array
    assert array.numpy()[:, 0].tolist() == [0, 7, 7, 0, 0]


def test_a_sampler_has_its_coordinates_addressing_and_filter(device, program):
    image, out = device.image(np.float32([[1, 3, 5, 7]])), device.empty(1, "float32")
    cases = [
        ({}, 9.5, 7),
        ({"addressing": "clamp"}, 9.5, 0),
        ({"addressing": "none", "filter": "linear"}, 2, 4),
        ({"normalized": True, "addressing": "repeat"}, 1.375, 3),
        ({"normalized": True, "addressing": "mirrored_repeat"}, 1.375, 5),
    ]
    for options, x, expected in cases:
        program.sample(image, device.sampler(**options), x, 0.5, out, size=1)
        assert float(out) == expected, options


def test_signatures_have_kinds_and_access(program):
    described = [(one.image_kind, one.image_access, one.is_sampler) for one in program.sample.signature.parameters]
    assert described[:3] == [("2d", "read_only", False), (None, None, True), (None, None, False)]
    assert program.invert.signature.parameters[1].image_access == "write_only"


def test_a_graph_launches_fills_and_copies_images_and_rectangles(device, program):
    pixels = counting((4, 6, 4), "float32")
    source, result = device.array(pixels), device.zeros((8, 8, 4), "float32")
    first, second, other = (device.empty_image(pixels.shape) for _ in range(3))
    graph = device.new_graph()
    graph.copy(first, source)
    fill = graph.fill(first[:1], 9)
    launch = graph.launch(program.invert, first, second, size=first.size)
    graph.copy(second[3:, :2], first[1:2, 4:])
    graph.copy(result[:4, 1:7], second)
    graph.copy(result[5:, :2], source[1:, 3:5])
    assert graph.fill(first[:1], 5, step=fill) == fill
    graph.replay()
    expected = np.zeros(result.shape, "float32")
    expected[:4, 1:7], expected[0, 1:7], expected[3, 1:3] = 1 - pixels, -4, pixels[1, 4:]
    expected[5:, :2] = pixels[1:, 3:5]
    same(result.numpy(), expected)
    graph.set_argument(launch, 1, other)
    graph.replay()
    same(other[1:].numpy(), 1 - pixels[1:])


def test_bad_images_are_refused_with_the_cause(gpushim, host):
    image, program, graph = host.image(np.zeros((3, 5), "uint8")), host.load_file(KERNELS), host.new_graph()
    out = host.empty(60, "float32")
    cases = {
        r"kind='2d'.*\(3, 5, 7\)": lambda: host.empty_image((3, 5, 7)),
        "`kind` is '4d'": lambda: host.empty_image((3, 5), kind="4d"),
        "'rg' has 2 channels": lambda: host.empty_image((3, 5), order="rg"),
        "never empty": lambda: host.empty_image((3, 0), kind="2d"),
        "not bool": lambda: host.image([[True]]),
        "normalized=True.*int32": lambda: host.empty_image((3, 5), "int32", normalized=True),
        "int64 do not fit": lambda: host.image([[2**40]]),
        "float64 do not fit": lambda: image.set(np.zeros((3, 5))),
        r"\(5, 3\) of uint8 do not fit": lambda: image.set(host.zeros((5, 3), "uint8")),
        "differ in format": lambda: image.set(host.empty_image((3, 5), "uint8", order="a")),
        "`color`": lambda: image.fill((1, 2)),
        "`filter` is 'cubic'": lambda: host.sampler(filter="cubic"),
        r"`in`.*ImageRegion.*device\.image": lambda: program.dump_2d(image[1:], out, size=1),
        "image3d_t in`": lambda: program.dump_3d(image, out, size=1),
        "image2d_t out`": lambda: program.invert(image, host.empty_image((3, 5), access="read_only"), size=1),
        "graph cannot copy": lambda: graph.copy(host.empty_image((2, 2, 3)), host.empty((2, 2, 3), "float32")),
    }
    for cause, action in cases.items():
        with pytest.raises(gpushim.Error, match=cause):
            action()
    for key in (3, slice(None, None, 2), slice(2, 2), (0, 0, 0), [1]):
        with pytest.raises(IndexError):
            image[key]
    with pytest.raises(TypeError, match=r"pickled.*numpy\(\)"):
        pickle.dumps(image)


def test_a_rectangle_of_an_array_is_read_and_written_with_no_staging(gpushim, device):
    expected = counting((3, 4, 200), "int32")
    array, key = device.array(expected), np.s_[1:, 1:3, 50:150]
    expected[key] *= -1
    with gpushim.record_trace() as events:
        array[key].set(expected[key])
        same(array[key].numpy(), expected[key])
    assert [event.name for event in events].count("gpushim_copy_region") == 2
    same(array.numpy(), expected)


def test_a_mapping_reads_and_writes_an_array_or_a_view(device):
    expected = counting((4, 6), "int32")
    array = device.array(expected)
    for key in (..., np.s_[::-1, 1::2], np.s_[:0]):
        with array[key].mapped() as view:
            same(view, expected[key])
            view *= 3
        expected[key] *= 3
        same(array.numpy(), expected)
    with array.mapped("read_only") as view, pytest.raises(ValueError, match="read-only"):
        view[0] = 1


def test_a_mapping_on_the_host_is_the_arrays_own_memory(host):
    array = host.zeros(8, "float32")
    with array.mapped() as view:
        assert np.shares_memory(view, np.from_dlpack(array))


def test_a_mapping_of_device_memory_is_a_copy_that_is_written_back_and_stays_valid(python, no_driver):
    script = """
        import gpushim
        x = gpushim.device("cuda").array([1, 2, 3])
        with x.mapped() as view:
            view[1] = 7
        x.fill(x.numpy()[1])
        print(*view, *x.numpy())"""
    assert python(script, no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}) == list("173777")


def test_a_view_that_outlives_its_mapping_and_its_array_is_still_valid(device):
    with device.ones(1 << 20, "int32").mapped() as view:
        part = view[5:]
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 1
    del view
    gc.collect()
    device.zeros(1 << 20, "int32").numpy()  # which would reuse the memory if it had been released
    device.trim()
    assert part.min() == 1
