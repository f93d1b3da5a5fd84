// Kinds of code, and which device gets it.
#include "checks.hpp"
#include "device_under_test.hpp"

namespace conformance {
namespace {

using gpushim::Code;
using gpushim::Range;

std::string saxpy_with(const std::string& directive, const std::string& value) {
  auto text = harness::read(kGenerated / "saxpy.ptx");
  const size_t start = text.find(directive + " ");
  return text.replace(start, text.find('\n', start) - start, directive + " " + value);
}

std::string architecture() { return device().property<std::string>("architecture"); }

template <class T>
void check_scale(const gpushim::Kernel& scale) {
  const auto values = device().upload<T>({1, 2, 3});
  scale.launch(Range::grid({1}, {3}), T{3}, values);
  CHECK_SAME(values.download(), {3, 6, 9});
}

TEST_SUITE("portable") {
  TEST_CASE("the kind of code is detected from its content or stated") {
    const std::pair<std::filesystem::path, gpushim_code_kind> files[] = {
        {kSamples / "saxpy.cl", GPUSHIM_CODE_OPENCL_C},         {kKernels / "saxpy.cu", GPUSHIM_CODE_CUDA_CPP},
        {kKernels / "saxpy_2013.ptx", GPUSHIM_CODE_PTX},        {kGenerated / "saxpy.clang.ptx", GPUSHIM_CODE_PTX},
        {kGenerated / "saxpy.sm_90.cubin", GPUSHIM_CODE_CUBIN}, {kGenerated / "saxpy.fatbin", GPUSHIM_CODE_FATBIN}};
    for (const auto& [path, kind] : files) {
      CHECK(Code::from_bytes(harness::read(path)).kind() == kind);
      CHECK(Code::from_file(path).kind() == kind);
    }
    CHECK(Code::from_bytes("#include \"all.h\"\n", "main.cl").kind() == GPUSHIM_CODE_OPENCL_C);
    CHECK(Code::from_bytes("#include \"all.h\"\n", "", GPUSHIM_CODE_CUDA_CPP).kind() == GPUSHIM_CODE_CUDA_CPP);
  }

  TEST_CASE("a file that is not code is refused with the cause") {
    const harness::Folder folder;
    const auto load = [&](const std::string& name, const std::string& bytes) {
      return device().load_file(folder.write(name, bytes));
    };
    CHECK_REFUSED(load("a.cl", ""), GPUSHIM_INVALID_CODE, "a.cl", "empty");
    CHECK_REFUSED(load("b.cl", std::string("\xff\xfek\0e\0r\0n\0e\0l\0", 14)), GPUSHIM_INVALID_CODE, "b.cl", "UTF-16");
    CHECK_REFUSED(load("letter.txt", "Dear reader,\n"), GPUSHIM_INVALID_CODE, "letter.txt");
    CHECK_REFUSED(device().load_file(folder.path() / "absent.cl"), GPUSHIM_FILE_ERROR, "absent.cl");
    CHECK_REFUSED(device().load_file(folder.path()), {GPUSHIM_FILE_ERROR, GPUSHIM_INVALID_CODE},
                  folder.path().string());

    const auto huge = folder.write("huge.cl", "kernel void k() {}");
    std::filesystem::resize_file(huge, (512 << 20) + 1);
    CHECK_REFUSED(device().load_file(huge), GPUSHIM_LIMIT_EXCEEDED, "huge.cl");
  }

  TEST_CASE("a cubin or fatbin that is cut short is refused") {
    for (const char* file : {"saxpy.sm_90.cubin", "saxpy.fatbin"}) {
      const auto bytes = harness::read(kGenerated / file);
      CHECK_REFUSED(device().load(bytes.substr(0, bytes.size() / 2)), GPUSHIM_INVALID_CODE);
    }
  }

  TEST_CASE("code is copied and needs no final zero") {
    if (!portable_is_ptx() && !takes_opencl_c()) return harness::skip("there is no compiler");
    const auto text = harness::read(portable_is_ptx() ? kGenerated / "saxpy.ptx" : kSamples / "saxpy.cl");
    auto followed = text + "nonsense";
    const auto code = Code::from_bytes(std::string_view(followed).substr(0, text.size()));
    followed.assign(followed.size(), 'x');
    check_saxpy(device().build(code));
    check_saxpy(device().load(text + '\0'));
  }

  TEST_CASE("code that the device cannot run is refused when the device is named and goes to the next when not") {
    const bool ptx = !takes_ptx();
    if (!ptx && takes_opencl_c()) return harness::skip("with clang, this device runs every kind of code");
    const auto file = ptx ? kGenerated / "saxpy.ptx" : kSamples / "saxpy.cl";
    CHECK_REFUSED(device().load_file(file), GPUSHIM_UNSUPPORTED, device().id(), ptx ? "PTX" : "OpenCL C");
    CHECK_REFUSED(gpushim::load_file(file, {.selector = device().id()}), GPUSHIM_NO_DEVICE);

    auto able = gpushim::devices();
    std::erase_if(able, [&](const auto& one) { return ptx ? !takes_ptx(one) : !takes_opencl_c(one); });
    if (able.empty()) {
      CHECK_REFUSED(gpushim::load_file(file), GPUSHIM_NO_DEVICE, ptx ? "PTX" : "OpenCL C");
      return;
    }
    CHECK(gpushim::load_file(file).device() == able.front());
    const auto program = gpushim::load_file(file, {.selector = device().id() + "|" + able.back().id()});
    CHECK(program.device() == able.back());
    check_saxpy(program);
  }

  TEST_CASE("the C function that loads a file builds it for the device given or selected") {
    if (!portable_is_ptx() && !takes_opencl_c()) return harness::skip("there is no compiler");
    const auto path = (portable_is_ptx() ? kGenerated / "saxpy.ptx" : kSamples / "saxpy.cl").string();
    const auto id = device().id();
    auto options = gpushim::sized<gpushim_build_options>();
    options.selector = id.c_str();
    for (const bool named : {true, false}) {
      gpushim_program* raw = nullptr;
      gpushim::check(
          gpushim_program_load_file(named ? device().get() : nullptr, path.c_str(), named ? nullptr : &options, &raw));
      const gpushim::Program program(raw);
      CHECK(program.device() == device());
      check_saxpy(program);
    }
  }
}

TEST_SUITE("opencl") {
  TEST_CASE("OpenCL gives no access to a program's variables") {
    CHECK_REFUSED(device().load_file(kSamples / "tone.cl").global<float>("kBias"), GPUSHIM_UNSUPPORTED);
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("PTX from nvcc and from clang and from 2013 runs") {
    for (const auto& file : {kGenerated / "saxpy.ptx", kGenerated / "saxpy.clang.ptx", kKernels / "saxpy_2013.ptx"}) {
      CAPTURE(file.string());
      check_saxpy(device().load_file(file));
    }
  }

  TEST_CASE("PTX of a version newer than the driver loads if the driver has its instructions") {
    auto text = saxpy_with(".version", "9.9");
    check_saxpy(device().load(text));
    text.insert(text.rfind("ret;"), "teleport.b32 %r1, %r1;\n");
    CHECK_REFUSED(device().load(text), {GPUSHIM_BUILD_FAILED, GPUSHIM_UNSUPPORTED}, "9.9");
  }

  TEST_CASE("PTX for a newer card is refused with this card's architecture") {
    if (device().property<int64_t>("major") >= 12) return harness::skip("this card runs sm_120");
    CHECK_REFUSED(device().load(saxpy_with(".target", "sm_120")), {GPUSHIM_UNSUPPORTED, GPUSHIM_BUILD_FAILED}, "sm_120",
                  architecture());
    check_saxpy(portable_program());
  }

  TEST_CASE("a cubin for another card is refused with this card's architecture") {
    const auto file = kGenerated / (architecture() == "sm_75" ? "saxpy.sm_90.cubin" : "saxpy.sm_75.cubin");
    CHECK_REFUSED(device().load_file(file), {GPUSHIM_UNSUPPORTED, GPUSHIM_BUILD_FAILED}, architecture());
    check_saxpy(portable_program());
  }

  TEST_CASE("options for a compiler are refused for code that is compiled already") {
    for (const char* file : {"saxpy.ptx", "saxpy.fatbin"}) {
      CHECK_REFUSED(device().load_file(kGenerated / file, {.defines = {"N=1"}}), GPUSHIM_INVALID_ARGUMENT);
      CHECK_REFUSED(device().load_file(kGenerated / file, {.math = GPUSHIM_MATH_STRICT}), GPUSHIM_INVALID_ARGUMENT);
      CHECK_REFUSED(device().load_file(kGenerated / file, {.cuda_flags = {"-G"}}), GPUSHIM_INVALID_ARGUMENT);
    }
  }

  TEST_CASE("two PTX inputs are linked whichever holds the kernel") {
    const auto caller = Code::from_file(kGenerated / "caller.ptx");
    const auto callee = Code::from_file(kGenerated / "callee.ptx");
    CHECK_REFUSED(device().build(caller), GPUSHIM_BUILD_FAILED, "tripled");
    const auto values = device().upload<int>({1, 2});
    for (const auto& program :
         {device().build(caller, {.link = {callee}}), device().build(callee, {.link = {caller}})}) {
      const auto kernel = program.kernel("triple_all");
      kernel.launch(Range::grid({1}, {2}), values);
      CHECK_REFUSED(kernel.launch({2}, 1.0F), GPUSHIM_INVALID_ARGUMENT, "triple_all_param_0");
    }
    CHECK_SAME(values.download(), {9, 18});
  }

  TEST_CASE("CUDA C++ is linked with PTX and with more CUDA C++") {
    if (!has_compiler()) return;
    const auto values = device().upload<int>({1, 2});
    for (const auto& callee : {kGenerated / "callee.ptx", kKernels / "callee.cu"}) {
      const auto program = device().load_file(kKernels / "caller.cu", {.link = {Code::from_file(callee)}});
      program.kernel("triple_all").launch(Range::grid({1}, {2}), values);
    }
    CHECK_SAME(values.download(), {9, 18});
  }

  TEST_CASE("CUDA C++ runs and its arguments are checked") {
    if (!has_compiler()) return;
    const auto program = device().load_file(kKernels / "portable.cu");
    check_saxpy(program);
    CHECK_REFUSED(program.kernel("saxpy").launch({1}, 2, nullptr, nullptr), GPUSHIM_INVALID_ARGUMENT, "float factor");
    CHECK_REFUSED(program.kernel("saxpi"), GPUSHIM_NOT_FOUND, "saxpy", "advance");
  }

  TEST_CASE("a kernel template is compiled when it is asked for") {
    if (!has_compiler()) return;
    const auto program = device().load_file(kKernels / "templates.cu");
    const auto first = program.kernel("scale<float>");
    check_scale<double>(program.kernel("scale<double>"));
    check_scale<float>(first);
    check_scale<float>(program.kernel("scale<float>"));
    CHECK(first.name() == "scale<float>");
    CHECK_REFUSED(first.launch({1}, 1.0, nullptr), GPUSHIM_INVALID_ARGUMENT);

    const auto values = device().upload<int>({1});
    program.kernel("blas::shift<int,4>").launch({1}, values);
    CHECK_SAME(values.download(), {5});
    CHECK_REFUSED(program.kernel("scale<no_such_type>"), {GPUSHIM_NOT_FOUND, GPUSHIM_BUILD_FAILED}, "no_such_type");
  }

  TEST_CASE("a program with globals has only the templates that were instantiated") {
    if (!has_compiler()) return;
    const auto program = device().load_file(
        kKernels / "templates.cu", {.defines = {"WITH_GLOBAL"}, .instantiate = {"scale<float>", "scale<unsigned>"}});
    CHECK(program.signatures().size() == 3);
    check_scale<float>(program.kernel("scale<float>"));
    check_scale<unsigned>(program.kernel("scale<unsigned>"));
    CHECK_REFUSED(program.kernel("scale<double>"), {GPUSHIM_NOT_FOUND, GPUSHIM_UNSUPPORTED}, "instantiate");
    program.kernel("count_launch").launch({1});
    CHECK_SAME(program.global<int>("launches").download(), {1});
  }

  TEST_CASE("a module's globals are buffers that keep it alive") {
    auto program = portable_program("cuda_only");
    const auto tallies = program.global<int>("tallies");
    CHECK_SAME(tallies.download(), {10, 20, 30, 40});
    program.global<int>("weights").upload({1, 2, 3, 4});
    program.kernel("add_weights").launch(Range::grid({1}, {4}));
    CHECK_REFUSED(program.global<int>("absent"), GPUSHIM_NOT_FOUND, "absent");
    program = {};
    portable_kernel("divide").launch({2}, tallies.view(1, 2), 11);
    CHECK_SAME(tallies.download(), {11, 2, 3, 44});
    CHECK_SAME(portable_program("cuda_only").global<int>("tallies").download(), {10, 20, 30, 40});
  }
}

}  // namespace
}  // namespace conformance
