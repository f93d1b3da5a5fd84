// The compressed texts come back as their files have them. The short streams were made by Python's zlib.compress().
#include "embedded/kBuiltins.hpp"
#include "embedded/kCommonLibclc.hpp"
#include "embedded/kFp16Builtins.hpp"
#include "embedded/kImageBuiltins.hpp"
#include "embedded/kOpencl2Builtins.hpp"
#include "embedded/kOverloadMacros.hpp"
#include "embedded/kPtx.hpp"
#include "embedded/kSubGroupBuiltins.hpp"
#include "support/error.hpp"
#include "tests/harness.hpp"

namespace shim {
namespace {

using namespace std::string_view_literals;

constexpr auto kStoredStream = "\x78\x01\x01\x06\x00\xf9\xffstored\x09\x3c\x02\x92"sv;
constexpr auto kFixedStream = "\x78\xda\x4b\x4c\x4a\x1c\x85\x83\x08\xfe\x07\x00\xf2\x69\x99\x58"sv;

TEST_CASE("the embedded PTX is the whole of kernels.ptx, in sections that are named after their first lines") {
  const bool is_same = inflate_all(kPtx) == harness::read("ops/kernels/kernels.ptx");
  CHECK(is_same);
  for (const CompressedSection& section : std::span(kPtx).subspan(1)) {
    CHECK(inflate(section.stream).starts_with(format("//// {}\n", section.name)));
  }
}

TEST_CASE("the embedded built-ins are every OpenCL C file of their folder") {
  const std::string embedded = inflate_all(kOverloadMacros) + inflate_all(kBuiltins) + inflate_all(kImageBuiltins) +
                               inflate_all(kFp16Builtins) + inflate_all(kSubGroupBuiltins) +
                               inflate_all(kOpencl2Builtins) + inflate_all(kCommonLibclc);
  size_t total_size = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator("kernels/cross/builtins")) {
    if (file.path().extension() != ".cl") continue;
    const std::string text = harness::read(file.path());
    CHECK_MESSAGE(contains(embedded, text), file.path().string());
    total_size += text.size();
  }
  CHECK(embedded.size() == total_size);
}

TEST_CASE("a stored block is copied") { CHECK(inflate(kStoredStream) == "stored"); }

TEST_CASE("a block with the fixed codes is decoded, with matches that overlap themselves") {
  std::string expected;
  for (int count = 0; count < 200; ++count) expected += "ab";
  CHECK(inflate(kFixedStream) == expected + '\xff');
}

TEST_CASE("a damaged stream is an error that names the cause") {
  CHECK_THROWS_WITH_AS(inflate(kFixedStream.substr(0, 6)), doctest::Contains("ends too early"), Error);
  CHECK_THROWS_WITH_AS(inflate("\x1f\x8b\x08"sv), doctest::Contains("not in the zlib format"), Error);
  CHECK_THROWS_WITH_AS(inflate("\x78\x01\x07"sv), doctest::Contains("unknown type"), Error);
  CHECK_THROWS_WITH_AS(inflate("\x78\x01\x03\x02\x00"sv), doctest::Contains("starts before the text"), Error);
}

}  // namespace
}  // namespace shim
