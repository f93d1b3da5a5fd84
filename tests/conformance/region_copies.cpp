// Rectangular copies between images, buffers and host memory, alone and in graphs.
#include <random>

#include "queue_blocker.hpp"
#include "regions.hpp"

namespace conformance {
namespace {

using gpushim::at;
using gpushim::at_memory;
using gpushim::copy_region;

// An image, a buffer or host memory, with what it should hold.
struct CopyPlace {
  static constexpr uint64_t kLinearBytes = 4096;

  Bytes contents() const {
    if (image) return image.download<uint8_t>();
    return buffer ? buffer.download() : memory;
  }

  gpushim::Image image{};
  gpushim::Array<uint8_t> buffer{};
  Bytes memory{};
  Axes3 size{7, 7, 5};  // the most pixels that a region may have
  Bytes expected{};
};

// One of each sort, full of noise.
std::vector<CopyPlace> places_on(const gpushim::Device& where, uint32_t seed, bool has_host_memory) {
  std::vector<CopyPlace> places;
  places.push_back({.buffer = where.allocate<uint8_t>(CopyPlace::kLinearBytes)});
  places.push_back({.buffer = where.allocate<uint8_t>(CopyPlace::kLinearBytes + 3).view(3, CopyPlace::kLinearBytes)});
  places.push_back({.buffer = where.pinned<uint8_t>(CopyPlace::kLinearBytes)});
  if (has_host_memory) places.emplace_back();
  for (const ImageShape& shape : kImageShapes) {
    if (where.property<bool>("images"))
      places.push_back({.image = image_of(shape, kRgbaBytes, where), .size = shape.size});
  }
  for (CopyPlace& place : places) {
    ++seed;
    place.expected = noise(place.image ? place.image.size_bytes() : CopyPlace::kLinearBytes, seed);
    if (place.image) place.image.upload(place.expected);
    if (place.buffer) place.buffer.upload(place.expected);
    place.memory = place.expected;
  }
  return places;
}

// Makes copies of random sizes, origins and pitches, and does the same to the places' expected bytes.
class RandomCopier {
 public:
  using Copy = std::function<void(const gpushim_copy_end&, const gpushim_copy_end&, const gpushim::RegionSize&)>;

  void copy(CopyPlace& to, CopyPlace& from, const Copy& call) {
    Axes3 size{};
    for (size_t axis = 0; axis < 3; ++axis) size[axis] = 1 + up_to(std::min(to.size[axis], from.size[axis]) - 1);
    const Axes3 bytes{4 * size[0], size[1], size[2]};
    RegionLayout to_layout{}, from_layout{};
    const gpushim_copy_end to_end = choose_end(to, size, to_layout), from_end = choose_end(from, size, from_layout);
    call(to_end, from_end, region_size(to.image || from.image ? size : bytes));
    copy_in_model(to.expected, to_layout, from.expected, from_layout, bytes);
  }

 private:
  uint64_t up_to(uint64_t highest) { return random_() % (highest + 1); }
  uint64_t none_or_up_to(uint64_t highest) { return up_to(1) * up_to(highest); }

  gpushim_copy_end choose_end(CopyPlace& place, const Axes3& size, RegionLayout& layout) {
    if (place.image) {
      const Axes3 origin{up_to(place.size[0] - size[0]), up_to(place.size[1] - size[1]),
                         up_to(place.size[2] - size[2])};
      layout = layout_in_image(place.size, origin);
      return at(place.image, {origin[0], origin[1], origin[2]});
    }
    const uint64_t row = 4 * size[0] + none_or_up_to(9);
    const uint64_t slice = row * (size[1] + none_or_up_to(2)) + none_or_up_to(5);
    const Axes3 origin{none_or_up_to(50), none_or_up_to(2), none_or_up_to(2)};
    layout = {origin[0] + origin[1] * row + origin[2] * slice, row, slice};
    gpushim_copy_end end = place.buffer ? at(place.buffer) : at_memory(place.memory.data());
    std::copy(origin.begin(), origin.end(), end.origin);
    end.row_pitch = row == 4 * size[0] ? 0 : row;
    end.slice_pitch = slice == row * size[1] ? 0 : slice;
    return end;
  }

  std::mt19937 random_{1};
};

void copy_now(const gpushim_copy_end& to, const gpushim_copy_end& from, const gpushim::RegionSize& size) {
  copy_region(to, from, size);
}

void check_every_pair(std::vector<CopyPlace> targets, std::vector<CopyPlace> sources, int rounds) {
  RandomCopier copier;
  for (size_t to = 0; to < targets.size(); ++to) {
    for (size_t from = 0; from < sources.size(); ++from) {
      CAPTURE(to);
      CAPTURE(from);
      if (!targets[to].image && !targets[to].buffer && !sources[from].image && !sources[from].buffer) continue;
      for (int round = 0; round < rounds; ++round) {
        copier.copy(targets[to], sources[from], copy_now);
        CHECK_SAME(targets[to].contents(), targets[to].expected);
      }
    }
  }
}

TEST_SUITE("portable") {
  TEST_CASE("a region is copied between any two of images and buffers and host memory") {
    check_every_pair(places_on(device(), 0, true), places_on(device(), 20, true), 3);
  }

  TEST_CASE("a region is copied to and from another device") {
    const auto others = other_devices();
    if (others.empty()) return;
    check_every_pair(places_on(device(), 0, false), places_on(others.back(), 20, false), 1);
    check_every_pair(places_on(others.back(), 0, false), places_on(device(), 20, false), 1);
  }

  TEST_CASE("a graph replays copies of regions and fills of images") {
    std::vector<CopyPlace> targets = places_on(device(), 0, false), sources = places_on(device(), 20, false);
    RandomCopier copier;
    // A graph for each target, since one step that needs the host keeps the driver from replaying the rest.
    for (CopyPlace& target : targets) {
      const auto graph = device().new_graph();
      const Bytes before = target.expected;
      const auto record = [&](const auto& to, const auto& from, const auto& size) {
        graph.copy_region(to, from, size);
      };
      for (CopyPlace& source : sources) copier.copy(target, source, record);
      CHECK_SAME(target.contents(), before);
      graph.replay();
      CHECK_SAME(target.contents(), target.expected);
    }
    if (!has_images()) return;

    const auto graph = device().new_graph();
    const auto result = device().upload(std::vector<float>(36));
    auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaFloats, {3, 3});
    CHECK(graph.fill(image, {1, 1, 1, 1}) == 0);
    CHECK(graph.fill(image, {9, 9, 9, 9}) == 1);
    CHECK(graph.copy_region(at(result), at(image), {3, 3}) == 2);
    graph.replay();
    CHECK(graph.fill(image, {2, 3, 4, 5}, {2, 0}, {1, 3}, 1) == 1);
    CHECK_REFUSED(graph.fill(image, {}, 3), GPUSHIM_INVALID_ARGUMENT, "step 3");
    CHECK_REFUSED(graph.copy_region(at(image), at_memory(&image), {0}), GPUSHIM_INVALID_ARGUMENT, "host memory");
    image = {};
    graph.replay();
    CHECK_SAME(result.view(24, 12).download(), {1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 5});
  }

  TEST_CASE("regions of one buffer or image may interleave but not overlap") {
    Bytes expected = noise(256);
    const auto buffer = device().upload(expected);
    const auto check_copy = [&](const RegionLayout& to, const RegionLayout& from, const Axes3& size) {
      copy_region(at(buffer, to.offset, to.row_pitch, to.slice_pitch),
                  at(buffer, from.offset, from.row_pitch, from.slice_pitch), region_size(size));
      copy_in_model(expected, to, Bytes(expected), from, size);
      CHECK_SAME(buffer.download(), expected);
    };
    check_copy({4, 8, 64}, {0, 8, 64}, {4, 3, 2});
    check_copy({2, 8, 0}, {0, 4, 0}, {2, 5, 1});
    CHECK_REFUSED(copy_region(at(buffer, 3, 8), at(buffer, 0, 8), {4, 3}), GPUSHIM_INVALID_ARGUMENT, "overlap");
    CHECK_REFUSED(copy_region(at(buffer.view(20, 40), 0, 4), at(buffer, 0, 10), {2, 3}), GPUSHIM_INVALID_ARGUMENT,
                  "overlap");
    if (!has_images()) return;

    const auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {4, 2});
    image.upload(counting<uint32_t>(8));
    copy_region(at(image, {2, 0}), at(image), {2, 2});
    CHECK_REFUSED(copy_region(at(image, {1, 0}), at(image), {2, 2}), GPUSHIM_INVALID_ARGUMENT, "overlap");
    CHECK_SAME(image.download<uint32_t>(), {0, 1, 0, 1, 4, 5, 4, 5});
    CHECK_REFUSED(copy_region(at(device().image(buffer, kRgbaBytes, 4)), at(buffer, 15), {4}), GPUSHIM_INVALID_ARGUMENT,
                  "overlap");
  }

  TEST_CASE("a malformed copy of a region is refused and changes nothing") {
    const Bytes original = noise(64);
    Bytes memory(64);
    const auto buffer = device().upload(original);
    const auto host = at_memory(memory.data());
    constexpr uint64_t kHuge = uint64_t{1} << 63;
    CHECK_REFUSED(copy_region(at(buffer, 1, 16), host, {16, 4}), GPUSHIM_INVALID_ARGUMENT, "destination", 64);
    CHECK_REFUSED(copy_region(host, at(buffer, 0, 3), {4, 2}), GPUSHIM_INVALID_ARGUMENT, "source", "row pitch", 3, 4);
    CHECK_REFUSED(copy_region(at(buffer, 0, 4, 7), host, {4, 2, 2}), GPUSHIM_INVALID_ARGUMENT, "slice pitch", 7, 8);
    CHECK_REFUSED(copy_region(at(buffer, 0, kHuge), host, {1, 3}), GPUSHIM_INVALID_ARGUMENT, "destination");
    CHECK_REFUSED(copy_region(at(buffer, UINT64_MAX), host, {2}), GPUSHIM_INVALID_ARGUMENT, "destination");
    CHECK_REFUSED(copy_region(at(buffer), host, {2, kHuge, 1}), GPUSHIM_INVALID_ARGUMENT, "destination");
    CHECK_REFUSED(copy_region(at(buffer), at_memory(memory.data(), kHuge), {1, 3}), GPUSHIM_INVALID_ARGUMENT, "source");
    CHECK_REFUSED(copy_region(host, at_memory(original.data()), {1}), GPUSHIM_INVALID_ARGUMENT, "host memory");
    CHECK_REFUSED(copy_region(at(buffer), at_memory(nullptr), {1}), GPUSHIM_INVALID_ARGUMENT, "from", "exactly one");
    copy_region(at(buffer, 64), host, {4, 0});
    copy_region(at(buffer), host, {0, 4, 4});
    CHECK_SAME(buffer.download(), original);
    if (!has_images()) return;

    const auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {4, 4});
    auto pitched = at(image);
    pitched.row_pitch = 16;
    CHECK_REFUSED(copy_region(at(image, {1, 0}), host, {4, 4}), GPUSHIM_INVALID_ARGUMENT, "destination", "image2d_t");
    CHECK_REFUSED(copy_region(at(image), host, {kHuge / 2, 1}), GPUSHIM_INVALID_ARGUMENT, "destination");
    CHECK_REFUSED(copy_region(host, pitched, {4, 4}), GPUSHIM_INVALID_ARGUMENT, "source", "pitches");
    CHECK_REFUSED(copy_region(at(device().image(GPUSHIM_IMAGE_2D, kRgbaUnorm, {4, 4})), at(image), {4, 4}),
                  GPUSHIM_INVALID_ARGUMENT, "RGBA U8", "RGBA UNORM8");
  }
}

TEST_SUITE("asynchronous") {
  TEST_CASE("an image that is released while a fill and a copy of it are queued stays valid") {
    if (!has_images()) return;
    const auto queue = device().new_queue();
    const auto result = device().upload(std::vector<uint32_t>(6));
    auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {2, 2});
    QueueBlocker blocker(queue, QueueBlocker::kShortTimeout);
    image.fill({5, 0, 0, 0}, queue);
    copy_region(at(result, 0, 12), at(image), {2, 2}, queue);
    image = {};
    // This would get the same memory, if that had gone back to the pool too early.
    const auto next = device().image(GPUSHIM_IMAGE_2D, kRgbaBytes, {2, 2});
    next.upload<uint32_t>({1, 2, 3, 4});
    blocker.unblock();
    CHECK_SAME(result.download(queue), {5, 5, 0, 5, 5, 0});
    CHECK_SAME(next.download<uint32_t>(), {1, 2, 3, 4});
  }
}

TEST_SUITE("large") {
  TEST_CASE("a region that is larger than a bounce buffer is filled and copied whole") {
    if (!has_images()) return;
    constexpr uint64_t kWidth = 1024, kHeight = 1030, kRow = 16 * kWidth;
    const auto image = device().image(GPUSHIM_IMAGE_2D, kRgbaFloats, {kWidth, kHeight});
    const auto buffer = device().allocate<float>((kRow + 16) * kHeight / 4);
    image.fill({1, 2, 3, 4});
    image.fill({5, 6, 7, 8}, {kWidth - 1, kHeight - 1}, {1, 1});
    buffer.fill(0);
    copy_region(at(buffer, 0, kRow + 16), at(image), {kWidth, kHeight});
    CHECK_SAME(buffer.view(kRow / 4 - 4, 12).download(), {1, 2, 3, 4, 0, 0, 0, 0, 1, 2, 3, 4});
    CHECK_SAME(buffer.view(buffer.size() - 12, 12).download(), {1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0});
  }
}

TEST_SUITE("gpu") {
  TEST_CASE("a region may have a million rows or slices or a pitch of gigabytes") {
    constexpr uint64_t kGiB = uint64_t{1} << 30;
    if (device().property<int64_t>("max_allocation") < int64_t(6 * kGiB)) return harness::skip("it needs 6 GiB");
    const auto buffer = device().allocate<uint8_t>(6 * kGiB);
    const std::vector<std::pair<RegionLayout, Axes3>> regions{
        {{1, 7, 0}, {3, 1 << 20, 1}}, {{1, 4, 12}, {2, 2, 1 << 20}},       {{5, 2 * kGiB + 3, 0}, {9, 3, 1}},
        {{5, kGiB, 0}, {9, 6, 1}},    {{5, 64, 2 * kGiB + 64}, {9, 2, 3}}, {{5 * kGiB, 64, 256}, {9, 3, 2}}};
    uint32_t seed = 0;
    for (const auto& [layout, size] : regions) {
      ++seed;
      CAPTURE(seed);
      const auto spread = at(buffer, layout.offset, layout.row_pitch, layout.slice_pitch);
      const Bytes written = noise(size[0] * size[1] * size[2], seed);
      const auto packed = device().allocate<uint8_t>(written.size());
      copy_region(spread, at_memory(written.data()), region_size(size));
      const uint64_t last_row = layout.offset + (size[1] - 1) * layout.row_pitch + (size[2] - 1) * layout.slice_pitch;
      CHECK_SAME(buffer.view(last_row, size[0]).download(), slice(written, written.size() - size[0], size[0]));
      const auto graph = device().new_graph();
      graph.copy_region(at(packed), spread, region_size(size));
      graph.replay();
      CHECK_SAME(packed.download(), written);
      Bytes read(written.size());
      copy_region(at_memory(read.data()), spread, region_size(size));
      CHECK_SAME(read, written);
    }
  }
}

}  // namespace
}  // namespace conformance
