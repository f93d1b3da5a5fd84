// Packs bundles through the C and C++ APIs, and runs them on the host device.
#include <gpushim.hpp>

#include "tests/harness.hpp"

namespace {

using gpushim::BuildOptions;
using gpushim::Code;

Code source() {
  return Code::from_bytes("#include \"base.h\"\nkernel void sum(global int* out) { *out = BASE + N; }", "sum.cl");
}

BuildOptions with_header(BuildOptions options) {
  options.headers = {{"base.h", "#define BASE 40"}};
  return options;
}

int sum_of(const Code& code, const BuildOptions& options = {}) {
  const auto device = gpushim::device("host");
  const auto out = device.upload(std::vector<int>{0});
  device.build(code, options).kernel("sum").launch({1}, out);
  return out.download()[0];
}

template <class Call>
void check_refused(const Call& call, gpushim_status status, const std::string& cause) {
  try {
    call();
    FAIL("it was not refused");
  } catch (const gpushim::Error& error) {
    INFO(std::string(error.what()));
    CHECK(error.status() == status);
    CHECK(std::string(error.what()).find(cause) != std::string::npos);
  }
}

TEST_CASE("the bytes of a bundle hold its variants and the headers that were in memory") {
  const std::string bytes(
      source().pack({with_header({.defines = {"N=1"}}), with_header({.opencl_flags = {"-DN=2"}})}).bytes());
  const Code bundle = Code::from_bytes(bytes);
  CHECK(bundle.kind() == GPUSHIM_CODE_BUNDLE);
  CHECK(std::string(bundle.signatures().at(0).parameters.at(0).name) == "out");
  CHECK(sum_of(bundle, {.defines = {"N=1"}}) == 41);
  CHECK(sum_of(bundle, {.opencl_flags = {"-DN=2"}}) == 42);
  check_refused([&] { sum_of(bundle, with_header({})); }, GPUSHIM_INVALID_ARGUMENT, "headers cannot apply");
  check_refused([&] { Code::from_bytes(bytes, "", GPUSHIM_CODE_PTX); }, GPUSHIM_INVALID_CODE, "is a bundle");
}

TEST_CASE("no options and a null variant both give one default variant") {
  const Code code = Code::from_bytes("#warning look\nkernel void sum(global int* out) { *out = 7; }");
  const gpushim_build_options* none = nullptr;
  const gpushim_pack_options options{sizeof options, 0, nullptr, &none, 1, nullptr, 0};
  gpushim_code* raw = nullptr;
  REQUIRE(gpushim_code_pack(code.get(), &options, &raw) == GPUSHIM_OK);
  const Code bundle(raw), plain = code.pack();
  CHECK((bundle.bytes() == plain.bytes()));
  CHECK(sum_of(bundle) == 7);
  CHECK(bundle.log().find("look") != std::string::npos);
  CHECK(code.log().empty());
}

TEST_CASE("options that a bundle cannot hold are refused") {
  const auto refused = [](const std::vector<BuildOptions>& variants, const std::string& cause) {
    check_refused([&] { source().pack(variants); }, GPUSHIM_INVALID_ARGUMENT, cause);
  };
  refused({with_header({}), {}}, "the same include folders and headers");
  refused({{.opencl_flags = {"-cl-mad-enable -I elsewhere"}}}, "may read files");
  refused({{.link = {source()}}}, "`link`");

  const gpushim_pack_options flagged{sizeof flagged, 4, nullptr, nullptr, 0, nullptr, 0};
  const gpushim_pack_options miscounted{sizeof miscounted, 0, nullptr, nullptr, 1, nullptr, 0};
  gpushim_code* bundle = nullptr;
  CHECK(gpushim_code_pack(source().get(), &flagged, &bundle) == GPUSHIM_INVALID_ARGUMENT);
  CHECK(gpushim_code_pack(source().get(), &miscounted, &bundle) == GPUSHIM_INVALID_ARGUMENT);
  CHECK(gpushim_code_pack(nullptr, nullptr, &bundle) == GPUSHIM_INVALID_ARGUMENT);
}

TEST_CASE("a header that is found through an -I flag is read again at each build") {
  const harness::Folder folder;
  const BuildOptions options{.defines = {"N=0"}, .opencl_flags = {"-I" + folder.path().string()}};
  for (const int base : {1, 2}) {
    folder.write("base.h", "#define BASE " + std::to_string(base) + "\n");
    CHECK(sum_of(source(), options) == base);
  }
}

TEST_CASE("a malformed cache limit is refused when it is set") {
  check_refused([] { gpushim::set("cache_limit", "12 apples"); }, GPUSHIM_INVALID_ARGUMENT, "12 apples");
}

}  // namespace
