// Images and samplers as the arguments of launches, and the optional features of devices.
#include <bit>

#include "host_stream.hpp"
#include "queue_blocker.hpp"
#include "regions.hpp"

namespace conformance {
namespace {

gpushim::Program image_program() { return device().load_file(kKernels / "image_arguments.cl"); }

// Two pixels, whose reds are `first` and twice that.
gpushim::Image two_pixels(float first = 10) {
  auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaFloats, {2, 1});
  image.upload<float>({first, 0, 0, 0, 2 * first, 0, 0, 0});
  return image;
}

bool runs_image_kernels() {
  if (is_fake() || !takes_opencl_c()) harness::skip("it needs a compiler for OpenCL C");
  return !is_fake() && takes_opencl_c() && has_images();
}

void check_samplers(const gpushim::Kernel& sample) {
  const auto picture = two_pixels();
  const auto row = device().allocate<float>(4);
  const auto row_with = [&](bool normalized, uint32_t addressing) {
    sample.launch({4}, picture, device().sampler(normalized, addressing), normalized ? 0.5F : 1.0F, row);
    return row.download();
  };
  CHECK_SAME(row_with(false, GPUSHIM_ADDRESSING_CLAMP_TO_EDGE), {10, 10, 20, 20});
  CHECK_SAME(row_with(false, GPUSHIM_ADDRESSING_CLAMP), {0, 10, 20, 0});
  CHECK_SAME(row_with(true, GPUSHIM_ADDRESSING_REPEAT), {20, 10, 20, 10});
  CHECK_SAME(row_with(true, GPUSHIM_ADDRESSING_MIRRORED_REPEAT), {10, 10, 20, 20});
  // The second sample falls between the two pixels.
  sample.launch({2}, picture, device().sampler(false, 0, GPUSHIM_FILTER_LINEAR), 2.0F, row);
  CHECK(row.download()[1] == 15);
}

void check_kinds(const gpushim::Kernel& read_kinds) {
  std::vector<gpushim::Image> images;
  // The buffer's image starts at an offset, and its pixels come through the buffer.
  const auto buffer = device().upload(std::vector<uint32_t>(1040));
  for (const ImageShape& shape : kImageShapes) {
    const bool is_of_buffer = shape.kind == GPUSHIM_IMAGE_1D_BUFFER;
    images.push_back(is_of_buffer ? device().image(buffer.view(1024, 16), kRgbaBytes, 9) : image_of(shape));
    if (!is_of_buffer) images.back().upload(counting<uint32_t>(images.back().size_bytes() / 4));
  }
  buffer.view(1027, 1).fill(77);
  const auto found = device().allocate<uint32_t>(7);
  read_kinds.launch({1}, images[0], images[1], images[2], images[4], images[5], found);
  CHECK_SAME(found.download(), {2, 77, 1 + 2 * 6, 1 + 2 * 5 + 5 * 4, 3 + 6 + 2 * 6 * 7, 9, 1});
}

void check_typedef_of_image(const gpushim::Program& program) {
  gpushim::Kernel first_red;
  const Outcome outcome = outcome_of([&] { first_red = program.kernel("first_red"); });
  if (outcome.status != GPUSHIM_OK && is_pocl()) {
    CHECK(refusal_mismatch(outcome, GPUSHIM_UNSUPPORTED, "picture_t picture", "typedef") == "");
    return;
  }
  const auto red = device().allocate<float>(1);
  CHECK_REFUSED(first_red.launch({1}, image_of(kImageShapes[5], kRgbaFloats), red), GPUSHIM_INVALID_ARGUMENT,
                "image2d_t");
  first_red.launch({1}, two_pixels(), red);
  CHECK_SAME(red.download(), {10});
}

void check_wrong_images(const gpushim::Program& program) {
  const auto scale = program.kernel("scale"), sample = program.kernel("sample");
  const auto flat = [](gpushim::ImageFormat format, uint32_t access = 0) {
    return device().image(GPUSHIM_IMAGE_2D, format, {2, 2}, access);
  };
  const auto counts = flat(kRgbaBytes), levels = flat(kRgbaFloats);
  const auto sampler = device().sampler();
  const auto factor = device().upload<float>({1});
  constexpr gpushim_status kInvalid = GPUSHIM_INVALID_ARGUMENT;
  CHECK_REFUSED(scale.launch({1}, image_of(kImageShapes[5]), levels, factor), kInvalid, "counts", "image3d_t");
  CHECK_REFUSED(scale.launch({1}, flat(kRgbaBytes, GPUSHIM_WRITE), levels, factor), kInvalid, "counts", "write_only");
  CHECK_REFUSED(scale.launch({1}, counts, flat(kRgbaFloats, GPUSHIM_READ), factor), kInvalid, "levels", "read_only");
  CHECK_REFUSED(scale.launch({1}, flat(kRgbaUnorm), levels, factor), kInvalid, "counts", "read_imageui", "UNORM8");
  CHECK_REFUSED(scale.launch({1}, counts, flat(kRgbaBytes), factor), kInvalid, "levels", "write_imagef", "U8");
  CHECK_REFUSED(scale.launch({1}, factor, levels, factor), kInvalid, "counts", "takes an image");
  CHECK_REFUSED(scale.launch({1}, counts, levels, levels), kInvalid, "factor", "given an image");
  CHECK_REFUSED(scale.launch({1}, sampler, levels, factor), kInvalid, "counts", "given a sampler");
  CHECK_REFUSED(scale.launch({1}, gpushim::Image(), levels, factor), kInvalid, "counts", "NULL");
  const auto disguised = gpushim_arg_image(reinterpret_cast<gpushim_image*>(factor.get()));
  CHECK_REFUSED(scale.launch({1}, disguised, levels, factor), kInvalid, "counts", "another kind");
  CHECK_REFUSED(sample.launch({1}, levels, levels, 1.0F, factor), kInvalid, "sampler", "takes a sampler");
  CHECK_REFUSED(sample.launch({1}, levels, uint64_t{18}, 1.0F, factor), kInvalid, "takes a sampler");
  for (const auto& other : gpushim::devices("images")) {
    if (other == device()) continue;
    CHECK_REFUSED(scale.launch({1}, image_of(kImageShapes[3], kRgbaBytes, other), levels, factor), kInvalid, "counts",
                  other.id());
    CHECK_REFUSED(sample.launch({1}, levels, other.sampler(), 1.0F, factor), kInvalid, "sampler", other.id());
  }
}

void check_image_parameters(const gpushim::Program& program) {
  const auto scale = program.kernel("scale").signature(), sample = program.kernel("sample").signature();
  const auto fields = [](const gpushim_parameter& one) {
    return std::vector<uint32_t>{uint32_t(one.type), one.image_kind, one.image_access, one.is_sampler};
  };
  CHECK_SAME(fields(scale.parameters[0]), {GPUSHIM_NATIVE, GPUSHIM_IMAGE_2D, GPUSHIM_READ, 0});
  CHECK_SAME(fields(scale.parameters[1]), {GPUSHIM_NATIVE, GPUSHIM_IMAGE_2D, GPUSHIM_WRITE, 0});
  CHECK(scale.parameters[0].element == GPUSHIM_U32);
  CHECK(scale.parameters[1].element == GPUSHIM_F32);
  CHECK_SAME(fields(scale.parameters[2]), {GPUSHIM_BUFFER, 0, 0, 0});
  CHECK_SAME(fields(sample.parameters[1]), {GPUSHIM_NATIVE, 0, 0, 1});

  // A caller with an earlier header has a shorter struct, and nothing past its end is written.
  gpushim_parameter earlier{};
  earlier.struct_size = offsetof(gpushim_parameter, image_kind);
  earlier.image_kind = 99;
  gpushim::check(gpushim_signature_parameter(program.kernel("scale").get(), 0, 0, &earlier));
  CHECK(earlier.width == 1);
  CHECK(earlier.image_kind == 99);
}

// Only OpenCL has handles for images, which a launch and a packed call can both pass.
void check_image_handles(const gpushim::Kernel& measure) {
  const auto image = two_pixels();
  const auto width = device().upload<int>({0});
  gpushim_argument handle{GPUSHIM_NATIVE, GPUSHIM_UNKNOWN, {0}, 0};
  handle.value.u64 = image.native().handle;
  const uint64_t parameters[] = {handle.value.u64, 0};
  const auto range = gpushim_range_1d(1);
  auto object = gpushim::sized<gpushim_object>();
  object.offset = 8;
  object.buffer = width.get();
  const gpushim_packed_call call{sizeof call, 0, measure.get(), nullptr, &range, parameters, sizeof parameters,
                                 &object,     1, nullptr,       0};
  if (device().backend() == "opencl") {
    gpushim::check(gpushim_call(&call));
    CHECK_SAME(width.download(), {2});
  } else {
    CHECK_REFUSED(measure.launch({1}, handle, width), GPUSHIM_INVALID_ARGUMENT, "any", "native handle");
    CHECK_REFUSED(gpushim_call(&call), GPUSHIM_UNSUPPORTED, "any", "packed call");
  }
}

// A program that needs a feature builds where the device has it, and is otherwise left to another device.
void check_feature(bool is_present, const std::string& body, const std::string& flag = "-cl-std=CL1.2") {
  CAPTURE(body);
  const auto build = [&] {
    const std::string source =
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global int* p) {" + body + "}";
    return device().load(source, {.opencl_flags = {flag}}).kernel("k");
  };
  const Outcome outcome = outcome_of(build);
  CAPTURE(outcome.message);
  CHECK((outcome.status == GPUSHIM_OK || (!is_present && outcome.status == GPUSHIM_UNSUPPORTED)));
}

TEST_SUITE("opencl c") {
  TEST_CASE("a kernel takes images of every kind and samplers of every mode") {
    if (!has_images()) return;
    const auto program = image_program();
    check_samplers(program.kernel("sample"));
    check_kinds(program.kernel("read_kinds"));

    const auto counts = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {1, 2}, GPUSHIM_READ);
    const auto levels = device().image(GPUSHIM_IMAGE_2D, kRgbaFloats, {1, 2}, GPUSHIM_WRITE);
    counts.upload(counting<uint8_t>(8));
    program.kernel("scale").launch({1, 2}, counts, levels, device().upload<float>({0.5}));
    CHECK_SAME(levels.download<float>(), {0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5});
  }

  TEST_CASE("a wrong image or sampler is refused by the name of its parameter") {
    if (!has_images()) return;
    const auto program = image_program();
    check_wrong_images(program);
    check_typedef_of_image(program);
    check_image_parameters(program);
    check_image_handles(program.kernel("measure"));
    // An image that is only measured may have any format.
    const auto width = device().allocate<int>(1);
    program.kernel("measure").launch({1}, image_of(kImageShapes[3]), width);
    CHECK_SAME(width.download(), {7});
  }

  TEST_CASE("queued launches and graphs keep their images and samplers") {
    if (!has_images()) return;
    const auto sample = image_program().kernel("sample");
    const auto queue = device().new_queue();
    const auto row = device().allocate<float>(4);
    const auto graph = device().new_graph();
    graph.launch(sample, {4}, two_pixels(), device().sampler(), 1.0F, row);
    graph.replay();
    CHECK_SAME(row.download(), {10, 10, 20, 20});
    graph.set_argument(0, 0, two_pixels(3));
    graph.set_argument(0, 1, device().sampler(false, GPUSHIM_ADDRESSING_CLAMP));
    CHECK_REFUSED(graph.set_argument(0, 0, image_of(kImageShapes[3])), GPUSHIM_INVALID_ARGUMENT, "picture");
    graph.replay();
    CHECK_SAME(row.download(), {0, 3, 6, 0});

    auto picture = two_pixels(1);
    QueueBlocker blocker(queue, QueueBlocker::kShortTimeout);
    sample.launch_on(queue, {4}, picture, device().sampler(), 1.0F, row);
    picture = {};
    const auto next = two_pixels(50);  // it would get the same memory, if that had been freed too early
    blocker.unblock();
    CHECK_SAME(row.download(queue), {1, 1, 2, 2});
  }
}

TEST_SUITE("opencl") {
  TEST_CASE("a kernel that needs what an OpenCL device lacks is unsupported and a mistake is not") {
    check_feature(device().property<bool>("fp16"), "half2 h = (half2)(p[0]); p[1] = (h * h).x;");
    check_feature(false, "*p = get_sub_group_local_id() + sub_group_shuffle_xor(*p, 1);");
    // Oclgrind refuses these only when the kernel is created, which its rig takes for a wrong call.
    if (!is_oclgrind()) {
      check_feature(false, "*p = work_group_reduce_add(*p);", "-cl-std=CL2.0");
      check_feature(false, "atomic_fetch_add((global atomic_int*)p, 1);", "-cl-std=CL2.0");
    }
    check_feature(false, "int* q = p; atomic_fetch_add((global atomic_int*)p, *q);", "-cl-std=CL3.0");
    CHECK_REFUSED(device().load("kernel void k(global int* half_way) { *half_way = my_sub_group_id; }"),
                  GPUSHIM_BUILD_FAILED, "my_sub_group_id");

    const auto version = device().upload<int>({0});
    device()
        .load("kernel void k(global int* p) { *p = __OPENCL_C_VERSION__; }", {.opencl_flags = {"-cl-std=CL1.1"}})
        .kernel("k")
        .launch({1}, version);
    CHECK_SAME(version.download(), {110});
  }
}

TEST_SUITE("streams") {
  TEST_CASE("a launch with an image on a stream is ordered with its fills and can be captured") {
    if (!runs_image_kernels()) return;
    const auto sample = image_program().kernel("sample");
    const HostStream stream;
    const HostWord found(0);
    const auto out = gpushim::address(static_cast<float*>(found.handle), 1);
    const auto picture = two_pixels();
    sample.launch_on_stream(stream.handle, {1}, picture, device().sampler(), 1.0F, out);
    {
      const QueueBlocker blocker(device().queue(), QueueBlocker::kShortTimeout);
      picture.fill({2, 0, 0, 0});
      sample.launch_on_stream(stream.handle, {1}, picture, device().sampler(), 1.0F, out);
      stream.wait();
      CHECK(std::bit_cast<float>(found.read()) == 2);
    }
    auto captured = two_pixels(7);
    const CapturedGraph graph(
        stream, [&] { sample.launch_on_stream(stream.handle, {1}, captured, device().sampler(), 1.0F, out); });
    captured = {};
    const auto next = two_pixels(50);
    graph.replay();
    CHECK(std::bit_cast<float>(found.read()) == 7);
  }

  TEST_CASE("a fill of an image and a copy of a region on a wrapped stream are captured") {
    const auto result = device().upload(std::vector<uint32_t>(6));
    auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {3, 2});
    const HostStream stream;
    const auto queue = stream.wrapped();
    const CapturedGraph graph(stream, [&] {
      image.fill({5, 0, 0, 0}, {1, 0}, {2, 2}, queue);
      gpushim::copy_region(gpushim::at(result, 0, 12), gpushim::at(image, {1, 0}), {2, 2}, queue);
    });
    image = {};
    CHECK_SAME(result.download(), std::vector<uint32_t>(6));
    graph.replay();
    CHECK_SAME(result.download(), {5, 5, 0, 5, 5, 0});
  }
}

}  // namespace
}  // namespace conformance
