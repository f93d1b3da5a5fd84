"""Reads, writes and damages bundles by following docs/reference/bundle-format.md, with none of gpushim's code."""

import ctypes
import re
import struct

import host_targets
import pytest
import rigs
from command_line import buffers, environment_of, fail, succeed
from packing import NO_CLANG, REPORT, SAXPY, pack, report, saxpy_args

MAGIC = bytes.fromhex("89 47 53 42 0D 0A 1A 0A")
SECTIONS = slice(24, -8)  # between the header and the checksum
# The tags whose contents are more sections.
NESTED = {"SRCE", "VRNT", "INCL", "CODE", "KERN", "SIGN", "PARM", "CUDA", "INST"}


def number(value):
    return struct.pack("<Q", value)


def xxh64(data):
    function = ctypes.CDLL("libxxhash.so.0").XXH64
    function.argtypes, function.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64
    return function(data, len(data), 0)


def parse(data):
    """Returns a list of (tag, contents), where the contents are bytes or another such list."""
    sections = []
    while data:
        tag, length = data[:4].decode("ascii"), struct.unpack_from("<Q", data, 4)[0]
        contents, data = data[12 : 12 + length], data[12 + length :]
        assert len(contents) == length
        sections.append((tag, parse(contents) if tag in NESTED else contents))
    return sections


def serialize(sections):
    parts = [(tag, serialize(contents) if isinstance(contents, list) else contents) for tag, contents in sections]
    return b"".join(tag.encode() + number(len(contents)) + contents for tag, contents in parts)


def bundle_bytes(body, version=1):
    """Puts the header and the checksum around the sections."""
    covered = MAGIC + number(version) + number(len(body) + 32) + body
    return covered + number(xxh64(covered))


def find_all(sections, wanted):
    return [contents for tag, contents in sections if tag == wanted]


def find_one(sections, wanted):
    (contents,) = find_all(sections, wanted)
    return contents


def transform(sections, change):
    """Applies `change` to the list of sections at every level."""
    return change([(tag, transform(contents, change) if tag in NESTED else contents) for tag, contents in sections])


def tags_in(sections: list) -> set[str]:
    """The tags at every level."""
    tags = {tag for tag, _ in sections}
    for tag, contents in sections:
        if tag in NESTED:
            tags |= tags_in(contents)
    return tags


@pytest.fixture(scope="module")
def saxpy(tmp_path_factory):
    return pack(SAXPY, tmp_path_factory.mktemp("saxpy") / "saxpy.gsb").read_bytes()


@pytest.fixture
def host(tmp_path):
    return environment_of("host", tmp_path) | NO_CLANG


@pytest.fixture
def refusal(tmp_path, host):
    """Returns the message with which the command refuses a bundle."""

    def message_for(data):
        (tmp_path / "bad.gsb").write_bytes(data)
        message = fail(host, 1, "run", *saxpy_args(tmp_path / "bad.gsb"))
        assert "bad.gsb" in message
        return message

    return message_for


def test_a_bundle_is_laid_out_as_documented(tmp_path):
    data = pack(REPORT, tmp_path / "report.gsb", "-Dreal=double", "-DA", "--math", "fast").read_bytes()
    assert data == bundle_bytes(data[SECTIONS])
    sections = parse(data[SECTIONS])

    source = find_one(sections, "SRCE")
    assert find_one(source, "NAME") == b"report.cl"
    assert find_one(source, "TEXT").startswith(b"#line")
    assert [find_one(header, "NAME") for header in find_all(source, "INCL")] == [b"base.h", b"thousand.h", b"extra.h"]
    assert b'#include "gpushim_header_1.h"' in find_one(find_all(source, "INCL")[0], "TEXT")

    variant = find_one(sections, "VRNT")
    assert (find_all(variant, "DEFN"), find_one(variant, "MATH")) == ([b"A=1", b"real=double"], number(2))
    code = {struct.unpack("<Q", find_one(target, "TRGT"))[0]: target for target in find_all(variant, "CODE")}
    assert sorted(code) == [1, 2, 3, 4, 5]
    assert b".version" in find_one(code[1], "BITS")
    # The machines are ELF's EM_X86_64 and EM_AARCH64, and its type 1 is relocatable.
    for target, machine in ((2, 62), (3, 62), (4, 183), (5, 62)):
        assert struct.unpack_from("<4s12xHH", find_one(code[target], "BITS")) == (b"\x7fELF", 1, machine)

    for target in code.values():
        kernels = {find_one(find_one(kernel, "SIGN"), "NAME"): kernel for kernel in find_all(target, "KERN")}
        assert sorted(kernels) == [b"fill", b"report", b"residue"]
        assert find_one(kernels[b"fill"], "ENTR") in find_one(target, "BITS")
        values = find_all(find_one(kernels[b"fill"], "SIGN"), "PARM")[1]
        assert (find_one(values, "NAME"), find_one(values, "DECL")) == (b"values", b"global double*")
        assert [find_one(values, tag) for tag in ("TYPE", "ELEM", "SIZE", "OFFS")] == [
            number(n) for n in (13, 11, 8, 8)
        ]


def test_the_format_page_lists_every_tag(tmp_path):
    twins = pack(SAXPY, tmp_path / "twins.gsb", rigs.KERNELS / "generated" / "saxpy.ptx").read_bytes()
    tags = tags_in(parse(twins[SECTIONS]))
    assert tags > NESTED - {"INCL", "INST"}
    page = (rigs.ROOT / "docs/reference/bundle-format.md").read_text()
    assert tags - set(re.findall(r"`(\w{4})`", page)) == set()


def test_a_bundle_written_by_following_the_format_page_runs(tmp_path):
    text = b'#line 1 "mine.cl"\n#include "gpushim_header_0.h"\nkernel void report(global int* seen) { *seen = SUM; }\n'
    header = [("NAME", b"sum.h"), ("TEXT", b"#define SUM (A + 40)\n")]
    variant = [("CODE", [("TRGT", number(99))]), ("DEFN", b"A=2")]
    body = serialize([("VRNT", variant), ("SRCE", [("TEXT", text), ("INCL", header), ("NAME", b"mine.cl")])])
    (tmp_path / "mine.gsb").write_bytes(bundle_bytes(body))
    for rig in ("pocl", "host"):
        assert report(environment_of(rig, tmp_path), tmp_path / "mine.gsb") == (42, 0)


def test_unknown_sections_and_targets_are_skipped(tmp_path, saxpy, host):
    def grow(sections):
        later = [("CODE", [("TRGT", number(99)), ("BITS", b"later")])] if find_all(sections, "CODE") else []
        return [("NEW1", b"odd"), *sorted(sections, key=lambda section: section[0]), *later, ("NEW2", b"")]

    (tmp_path / "grown.gsb").write_bytes(bundle_bytes(serialize(transform(parse(saxpy[SECTIONS]), grow))))
    assert buffers(host, *saxpy_args(tmp_path / "grown.gsb"))[-1] == [12, 24, 36]
    assert succeed(host, "kernels", tmp_path / "grown.gsb").stdout.startswith("saxpy(float a, ")


def test_vectorised_code_is_right_for_a_reader_that_calls_it_for_each_row(tmp_path, host):
    """gpushim 1.0 does so, since it does not know LANE."""
    (tmp_path / "k.cl").write_text("""kernel void reverse(global int* values) {
      local int shared[60];
      int me = get_local_id(1) * 20 + get_local_id(0);
      shared[me] = values[me];
      barrier(CLK_LOCAL_MEM_FENCE);
      values[me] = shared[59 - me];
    }""")
    target = ["--targets", host_targets.RUNNABLE[0]]
    sections = parse(pack(tmp_path / "k.cl", tmp_path / "k.gsb", *target).read_bytes()[SECTIONS])
    kernel = find_one(find_one(find_one(sections, "VRNT"), "CODE"), "KERN")
    assert find_one(kernel, "LANE") != number(1)
    older = transform(sections, lambda level: [section for section in level if section[0] != "LANE"])
    (tmp_path / "k.gsb").write_bytes(bundle_bytes(serialize(older)))
    sizes = ["--global", "20,3", "--local", "20,3"]
    assert buffers(host, tmp_path / "k.gsb", "reverse", *sizes, "range:i32:60") == [list(reversed(range(60)))]


@pytest.mark.parametrize(("name", "best"), [("x86-64", 2), ("x86-64-avx2", 3), ("x86-64-avx512", 5)])
def test_host_runs_the_best_target_that_a_bundle_has(tmp_path, saxpy, host, name, best):
    """The better targets get an unknown number, and the worse ones lose their code."""
    host_targets.only(name)

    def spoil(sections):
        targets = [struct.unpack("<Q", target)[0] for target in find_all(sections, "TRGT")]
        if targets in ([], [best]):
            return sections
        changes = {"TRGT": number(99)} if targets[0] > best else {"BITS": b"spoilt"}
        return [(tag, changes.get(tag, contents)) for tag, contents in sections]

    (tmp_path / "spoilt.gsb").write_bytes(bundle_bytes(serialize(transform(parse(saxpy[SECTIONS]), spoil))))
    assert buffers(host | NO_CLANG, *saxpy_args(tmp_path / "spoilt.gsb"))[-1] == [12, 24, 36]


def test_a_bundle_that_is_cut_short_is_refused(saxpy, refusal):
    for size in (4, 8, 23, 31, 32, len(saxpy) // 2, len(saxpy) - 1):
        assert "cut short" in refusal(saxpy[:size])


def test_a_change_to_any_byte_is_detected(saxpy, refusal):
    for at in (*range(4, 8), *range(16, len(saxpy), len(saxpy) // 40), len(saxpy) - 1):
        assert "damaged" in refusal(saxpy[:at] + bytes([saxpy[at] ^ 0x10]) + saxpy[at + 1 :])
    assert "padded" in refusal(saxpy + b"\0")
    assert "text mode" in refusal(saxpy.replace(b"\r\n", b"\n"))


def test_a_later_version_is_refused_with_both_numbers(saxpy, refusal):
    assert re.search(r"version 3, .* up to 2: update", refusal(bundle_bytes(saxpy[SECTIONS], version=3)))


@pytest.mark.parametrize("huge", [1 << 40, (1 << 64) - 12, (1 << 64) - 1])
def test_a_huge_length_is_refused(saxpy, refusal, huge):
    assert f"claims {huge} bytes" in refusal(saxpy[:16] + number(huge) + saxpy[24:])
    assert f"claims {huge} bytes" in refusal(bundle_bytes(saxpy[SECTIONS] + b"NEW1" + number(huge)))
    assert f"claims {huge} bytes" in refusal(bundle_bytes(serialize([("SRCE", b"TEXT" + number(huge))])))


@pytest.mark.parametrize(("tag", "cause"), [("SRCE", "no source"), ("VRNT", "no variant"), ("CODE", "no code")])
def test_a_bundle_that_lacks_a_part_is_refused(saxpy, refusal, tag, cause):
    lacking = transform(parse(saxpy[SECTIONS]), lambda sections: [section for section in sections if section[0] != tag])
    assert cause in refusal(bundle_bytes(serialize(lacking)))


@pytest.mark.parametrize(
    ("tag", "value"),
    [("OFFS", 0), ("OFFS", 1 << 40), ("SIZE", 2), ("ALGN", 3), ("PALN", 0), ("TYPE", 99), ("ELEM", 99)],
)
def test_parameters_with_an_invalid_layout_are_refused(saxpy, refusal, tag, value):
    def corrupt(sections):
        return [(name, number(value) if name == tag else contents) for name, contents in sections]

    assert '"saxpy" have an invalid layout' in refusal(
        bundle_bytes(serialize(transform(parse(saxpy[SECTIONS]), corrupt)))
    )


IMAGE_KERNEL = """
kernel void look(read_only image2d_t picture, sampler_t how, global int* p) {
  *p = read_imagei(picture, how, (int2)0).x;
}
"""
INLINE_PTX = 'kernel void lane(global int* p) { __asm__("mov.u32 %0, %%laneid;" : "=r"(*p)); }'
SUB_GROUP_KERNEL = "kernel void add(global int* p) { *p = sub_group_reduce_add(*p); }"


def packed_with_saxpy(folder, text, targets):
    (folder / "more.cl").write_text(f"{SAXPY.read_text()}\n{text}")
    return pack(folder / "more.cl", folder / "more.gsb", "--targets", targets).read_bytes()


@pytest.fixture(scope="module")
def with_image(tmp_path_factory):
    return packed_with_saxpy(tmp_path_factory.mktemp("image"), IMAGE_KERNEL, "ptx")


@pytest.mark.parametrize(
    ("text", "targets", "version"),
    [
        (INLINE_PTX, "ptx", 1),
        (INLINE_PTX, "aarch64", 2),
        rigs.exhaustive("kernel void idle(sampler_t how) {}", "ptx", 2),
        rigs.exhaustive(SUB_GROUP_KERNEL, "x86-64", 2),
    ],
)
def test_a_bundle_has_version_2_only_if_a_reader_of_version_1_would_get_it_wrong(tmp_path, text, targets, version):
    assert packed_with_saxpy(tmp_path, text, targets)[8:16] == number(version)


def test_images_and_samplers_are_stored_as_documented(with_image):
    assert with_image[8:16] == number(2)
    look = find_all(find_one(find_one(parse(with_image[SECTIONS]), "VRNT"), "CODE"), "KERN")[1]
    parameters = find_all(find_one(look, "SIGN"), "PARM")
    found = [[find_one(parameter, tag) for tag in ("IMGK", "IMGA", "IMGP", "SMPL")] for parameter in parameters]
    assert found == [[number(value) for value in row] for row in ((4, 1, 2, 0), (0, 0, 0, 1), (0, 0, 0, 0))]


@pytest.mark.parametrize(
    ("tag", "old", "new"),
    [
        ("IMGK", 4, 7),
        ("IMGK", 4, 0),
        ("IMGK", 0, 4),
        ("IMGA", 1, 4),
        ("IMGA", 1, 0),
        ("IMGP", 2, 8),
        ("SMPL", 0, 1),
        ("SMPL", 1, 0),
    ],
)
def test_an_invalid_image_or_sampler_is_refused(with_image, refusal, tag, old, new):
    def corrupt(sections):
        return [(tag, number(new)) if section == (tag, number(old)) else section for section in sections]

    damaged = bundle_bytes(serialize(transform(parse(with_image[SECTIONS]), corrupt)), version=2)
    assert "is not a valid image or sampler" in refusal(damaged)


def test_packing_warns_of_a_kernel_that_a_target_cannot_run_and_the_bundle_keeps_the_reason(tmp_path, host):
    (tmp_path / "k.cl").write_text(f"{SAXPY.read_text()}\n{INLINE_PTX}")
    log = succeed(rigs.environment(), "pack", tmp_path / "k.cl", "-o", tmp_path / "k.gsb").stderr
    assert log.count("warning: the kernel lane cannot run: lane needs NVIDIA's own instructions") == 1
    assert buffers(host, *saxpy_args(tmp_path / "k.gsb"))[-1] == [12, 24, 36]
    assert "NVIDIA's own instructions" in fail(host, 1, "run", tmp_path / "k.gsb", "lane", "--global", 1, "zeros:i32:1")


def test_a_kernel_that_takes_an_image_cannot_have_a_twin(tmp_path):
    (tmp_path / "k.cl").write_text(IMAGE_KERNEL.replace("look", "saxpy"))
    twin = rigs.KERNELS / "generated" / "saxpy.ptx"
    message = fail(rigs.environment(), 1, "pack", tmp_path / "k.cl", twin, "-o", tmp_path / "k.gsb", "--targets", "ptx")
    assert "`image2d_t picture` in OpenCL C, and a CUDA kernel cannot take" in message
