// Properties of devices and kernels.
#include <set>

#include "checks.hpp"
#include "device_under_test.hpp"
#include "raw_drivers.hpp"

namespace conformance {
namespace {

using List = std::vector<int64_t>;

// The fields of cudaDeviceProp after `name` and `totalGlobalMem`, each with its CUdevice_attribute numbers.
const std::vector<std::pair<std::string, std::vector<int>>> kCudaFields{
    {"sharedMemPerBlock", {8}},
    {"regsPerBlock", {12}},
    {"warpSize", {10}},
    {"memPitch", {11}},
    {"maxThreadsPerBlock", {1}},
    {"maxThreadsDim", {2, 3, 4}},
    {"maxGridSize", {5, 6, 7}},
    {"clockRate", {13}},
    {"totalConstMem", {9}},
    {"major", {75}},
    {"minor", {76}},
    {"textureAlignment", {14}},
    {"texturePitchAlignment", {51}},
    {"deviceOverlap", {15}},
    {"multiProcessorCount", {16}},
    {"kernelExecTimeoutEnabled", {17}},
    {"integrated", {18}},
    {"canMapHostMemory", {19}},
    {"computeMode", {20}},
    {"maxTexture1D", {21}},
    {"maxTexture1DMipmap", {77}},
    {"maxTexture1DLinear", {69}},
    {"maxTexture2D", {22, 23}},
    {"maxTexture2DMipmap", {73, 74}},
    {"maxTexture2DLinear", {70, 71, 72}},
    {"maxTexture2DGather", {45, 46}},
    {"maxTexture3D", {24, 25, 26}},
    {"maxTextureCubemap", {52}},
    {"maxTexture1DLayered", {42, 43}},
    {"maxTexture2DLayered", {27, 28, 29}},
    {"maxTextureCubemapLayered", {53, 54}},
    {"maxSurface1D", {55}},
    {"maxSurface2D", {56, 57}},
    {"maxSurface3D", {58, 59, 60}},
    {"maxSurface1DLayered", {61, 62}},
    {"maxSurface2DLayered", {63, 64, 65}},
    {"maxSurfaceCubemap", {66}},
    {"maxSurfaceCubemapLayered", {67, 68}},
    {"surfaceAlignment", {30}},
    {"concurrentKernels", {31}},
    {"ECCEnabled", {32}},
    {"pciBusID", {33}},
    {"pciDeviceID", {34}},
    {"pciDomainID", {50}},
    {"tccDriver", {35}},
    {"asyncEngineCount", {40}},
    {"unifiedAddressing", {41}},
    {"memoryClockRate", {36}},
    {"memoryBusWidth", {37}},
    {"l2CacheSize", {38}},
    {"maxThreadsPerMultiProcessor", {39}},
};

int64_t integer(const std::string& name) { return device().property<int64_t>(name); }
std::string text(const std::string& name) { return device().property<std::string>(name); }

int64_t cuda_attribute(int number) {
  int value = 0;
  cuda("cuDeviceGetAttribute", &value, number, int(device().native().handle));
  return value;
}

// The object's property names, each of which must be readable and listed once.
template <class Object>
std::set<std::string> listed_names(const Object& object) {
  std::set<std::string> names;
  for (const auto& name : object.property_names()) {
    CAPTURE(name);
    CHECK(names.insert(name).second);
    CHECK_NOTHROW(object.property(name));
  }
  return names;
}

TEST_SUITE("portable") {
  TEST_CASE("every device has the portable properties") {
    const auto names = listed_names(device());
    for (const std::string name :
         {"id", "name", "vendor", "backend", "type", "uuid", "architecture", "driver_version", "default_real"}) {
      CAPTURE(name);
      CHECK(names.contains(name));
      CHECK_FALSE(text(name).empty());
    }
    for (const std::string name : {"memory", "free_memory", "max_allocation", "local_memory", "constant_memory",
                                   "compute_units", "total_cores", "clock_mhz", "max_local_items"}) {
      CAPTURE(name);
      CHECK(names.contains(name));
      CHECK(integer(name) >= (name == "clock_mhz" && device().property<std::string>("type") == "cpu" ? 0 : 1));
    }
    CHECK(text("id").starts_with(text("backend")));
    CHECK(std::set<std::string>{"gpu", "cpu", "accelerator"}.contains(text("type")));
    CHECK(text("default_real") == (device().property<bool>("fp64") ? "f64" : "f32"));
    CHECK(std::holds_alternative<bool>(device().property("unified_memory")));
    CHECK(integer("free_memory") <= integer("memory"));
    CHECK(integer("max_allocation") <= integer("memory"));
    CHECK(integer("total_cores") >= integer("compute_units"));
    CHECK(device().property<List>("max_local_size").size() == 3);
    if (text("backend") == "opencl") return;
    CHECK(device().property<bool>("images"));
    CHECK(device().property<bool>("subgroups"));
    CHECK(device().property<bool>("fp16") ==
          (text("backend") == "host" || 10 * integer("major") + integer("minor") >= 53));
  }

  TEST_CASE("every kernel has the portable properties") {
    const auto kernel = portable_kernel("reverse_groups");
    const auto names = listed_names(kernel);
    CHECK(names.contains("registers") == (device().backend() == "cuda"));
    CHECK(kernel.name() == "reverse_groups");
    CHECK(kernel.property<std::string>("symbol") == "reverse_groups");
    CHECK(kernel.property<int64_t>("max_local_items") >= 8);
    CHECK(kernel.property<int64_t>("max_local_items") <= integer("max_local_items"));
    CHECK(kernel.property<int64_t>("local_multiple") >= 1);
    const bool reports_none =
        is_fake() || (is_pocl() && device().property<std::string>("driver_version").starts_with("6."));
    CHECK(kernel.property<int64_t>("local_memory") >= (reports_none ? 0 : 32));
    CHECK(kernel.property<int64_t>("private_memory") >= 0);
    CHECK_SAME(kernel.property<List>("required_local"), {0, 0, 0});
    CHECK_REFUSED(kernel.property("local_multiples"), GPUSHIM_NOT_FOUND, "local_multiple");
  }

  TEST_CASE("a wrong property name is answered with the nearest right ones") {
    CHECK_REFUSED(device().property("compute_unit"), GPUSHIM_NOT_FOUND, "compute_unit", "compute_units");
    CHECK_REFUSED(device().property("freeMemory"), GPUSHIM_NOT_FOUND, "free_memory");
    CHECK_REFUSED(device().property("FP64"), GPUSHIM_NOT_FOUND, "fp64");
  }
}

TEST_SUITE("opencl") {
  TEST_CASE("the portable properties agree with the OpenCL driver") {
    const auto info = [](auto type, cl_device_info name) {
      return int64_t(opencl_device_info<decltype(type)>(device(), name));
    };
    CHECK(text("name") == opencl_device_info<std::array<char, 1024>>(device(), CL_DEVICE_NAME).data());
    CHECK(integer("memory") == info(cl_ulong{}, CL_DEVICE_GLOBAL_MEM_SIZE));
    CHECK(integer("max_allocation") == info(cl_ulong{}, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    CHECK(integer("local_memory") == info(cl_ulong{}, CL_DEVICE_LOCAL_MEM_SIZE));
    CHECK(integer("constant_memory") == info(cl_ulong{}, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE));
    CHECK(integer("compute_units") == info(cl_uint{}, CL_DEVICE_MAX_COMPUTE_UNITS));
    CHECK(integer("max_local_items") == info(size_t{}, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    CHECK(device().property<bool>("fp64") == (info(cl_device_fp_config{}, CL_DEVICE_DOUBLE_FP_CONFIG) != 0));
    CHECK(device().property<bool>("images") == (info(cl_bool{}, CL_DEVICE_IMAGE_SUPPORT) != 0));
    CHECK_SAME(device().property<List>("max_image_2d_size"),
               {info(size_t{}, CL_DEVICE_IMAGE2D_MAX_WIDTH), info(size_t{}, CL_DEVICE_IMAGE2D_MAX_HEIGHT)});
    CHECK(device().property<List>("max_image_3d_size").at(2) == info(size_t{}, CL_DEVICE_IMAGE3D_MAX_DEPTH));
    CHECK(integer("max_image_layers") == info(size_t{}, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE));
    CHECK(integer("max_image_buffer_width") == info(size_t{}, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE));
    const auto sizes = opencl_device_info<std::array<size_t, 3>>(device(), CL_DEVICE_MAX_WORK_ITEM_SIZES);
    CHECK_SAME(device().property<List>("max_local_size"), List(sizes.begin(), sizes.end()));
  }

  TEST_CASE("free memory on OpenCL is the memory less what gpushim holds") {
    device().queue().wait();
    const auto before = integer("free_memory");
    auto buffer = device().allocate<uint8_t>(1 << 20);
    CHECK(integer("free_memory") == before - (1 << 20));
    buffer = {};
    CHECK(integer("free_memory") == before);
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("the 53 CUDA properties agree with the driver") {
    const int card = int(device().native().handle);
    std::array<char, 256> name{};
    size_t memory = 0;
    cuda("cuDeviceGetName", name.data(), int(name.size()), card);
    cuda("cuDeviceTotalMem_v2", &memory, card);
    CHECK(text("name") == name.data());
    CHECK(integer("totalGlobalMem") == int64_t(memory));

    const auto names = listed_names(device());
    CHECK(kCudaFields.size() + 2 == 53);
    for (const auto& field : kCudaFields) {
      CAPTURE(field.first);
      CHECK(names.contains(field.first));
      List expected(field.second.size());
      std::transform(field.second.begin(), field.second.end(), expected.begin(), cuda_attribute);
      CHECK_SAME(expected.size() == 1 ? List{integer(field.first)} : device().property<List>(field.first), expected);
    }
    CHECK_REFUSED(device().property("warpsize"), GPUSHIM_NOT_FOUND, "warpSize");
  }

  TEST_CASE("the portable properties agree with the CUDA driver") {
    const auto capability = cuda_attribute(75) * 10 + cuda_attribute(76);
    CHECK(text("architecture") == "sm_" + std::to_string(capability));
    CHECK(text("type") == "gpu");
    CHECK(integer("memory") == integer("totalGlobalMem"));
    CHECK(integer("compute_units") == cuda_attribute(16));
    CHECK(integer("clock_mhz") == cuda_attribute(13) / 1000);
    CHECK(integer("local_memory") == std::max(cuda_attribute(8), cuda_attribute(97)));
    CHECK(integer("constant_memory") == cuda_attribute(9));
    CHECK(integer("max_local_items") == cuda_attribute(1));
    CHECK_SAME(device().property<List>("max_local_size"), {cuda_attribute(2), cuda_attribute(3), cuda_attribute(4)});
    const bool has_64_cores_a_unit = capability == 60 || (capability >= 70 && capability <= 80);
    if (capability >= 50) CHECK(integer("total_cores") == cuda_attribute(16) * (has_64_cores_a_unit ? 64 : 128));
  }
}

}  // namespace
}  // namespace conformance
