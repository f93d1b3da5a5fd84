// One fuzz target for each of gpushim's parsers. FUZZ_TARGET selects it. Any input must either be accepted and give a
// consistent result, or be refused with a message. At exit, the program prints how many inputs went each way.
#define XXH_INLINE_ALL
#include <xxhash.h>
#include <gpushim.hpp>

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>

#include "backends/opencl/declarations.hpp"
#include "cli/npy.hpp"
#include "kernels/bundle/compiled_fields.hpp"
#include "kernels/cuda/source_filters.hpp"
#include "support/cache.hpp"
#include "support/os/temp_dir.hpp"
#include "support/settings.hpp"
#include "targets.hpp"

namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "this does not hold: " << what << '\n';
  std::abort();
}

void read_signatures(void* owner) {
  uint32_t count = 0;
  gpushim::check(gpushim_signature_count(owner, &count));
  for (uint32_t index = 0; index < count; ++index) {
    auto signature = gpushim::sized<gpushim_signature>();
    gpushim::check(gpushim_signature_get(owner, index, &signature));
    uint64_t end = 0;
    for (uint64_t position = 0; int64_t(position) < signature.parameter_count; ++position) {
      auto parameter = gpushim::sized<gpushim_parameter>();
      gpushim::check(gpushim_signature_parameter(owner, index, uint32_t(position), &parameter));
      require(parameter.offset >= end && parameter.offset + parameter.size >= parameter.offset,
              "parameters lie in order");
      end = parameter.offset + parameter.size;
    }
  }
}

void ptx(std::string& bytes) { read_signatures(gpushim::Code::from_bytes(bytes).get()); }

// The size and checksum are corrected, so that the mutations reach the sections. The code is linked, and never run.
void bundle(std::string& bytes) {
  if (const uint64_t size = bytes.size(); size >= 32 && bytes.back() != 'x') {
    std::memcpy(&bytes[16], &size, 8);
    const uint64_t sum = XXH64(bytes.data(), size - 8, 0);
    std::memcpy(&bytes[size - 8], &sum, 8);
  }
  const auto code = gpushim::Code::from_bytes(bytes, "", GPUSHIM_CODE_BUNDLE);
  read_signatures(code.get());
  const auto program = gpushim::device("host").build(code);
  for (const auto& signature : program.signatures()) program.kernel(signature.symbol);
}

// Packing reads the kernels of a cubin or a fatbin.
void cuda_binary(std::string& bytes) { read_signatures(gpushim::Code::from_bytes(bytes).pack().get()); }

// The filters only blank tokens, so every line keeps its place.
void cuda_source(std::string& bytes) {
  gpushim::Code::from_bytes(bytes, "", GPUSHIM_CODE_CUDA_CPP);  // it refuses what is not text
  shim::Source source;
  source.text = bytes;
  const std::string text =
      shim::cuda::without_kernel_bodies(shim::cuda::without_host_code(source, {"k<int>"}, {})).text;
  const auto is_kept_or_blanked = [](char before, char after) {
    return after == before || (after == ' ' && before != '\n');
  };
  require(std::equal(bytes.begin(), bytes.end(), text.begin(), text.end(), is_kept_or_blanked), "text is only blanked");
}

const shim::TempDir& temp_dir() {
  static const shim::TempDir instance;
  return instance;
}

// The input is tried as a cache file, which must be a miss unless it is intact, and then as the contents of an entry.
void cache(std::string& bytes) {
  shim::settings::set(shim::Setting::cache, shim::text_of(temp_dir().folder));
  const std::string key = shim::cache::key_of({"fuzz"});
  temp_dir().put(key + ".gpushim-cache", bytes);
  if (const auto found = shim::cache::find(key)) {  // libFuzzer can learn to produce a valid checksum
    shim::cache::store(key, *found);
    require(shim::read_file(temp_dir().folder / (key + ".gpushim-cache"), 1 << 30) == bytes,
            "only an intact entry is found");
  }
  if (bytes.starts_with("TRGT")) {
    auto compiled = shim::sections::read<shim::cross::Compiled>(bytes);
    const std::string written = shim::sections::write(compiled);
    compiled = shim::sections::read<shim::cross::Compiled>(written);
    require(shim::sections::write(compiled) == written, "what was written is read back");
  } else {
    shim::sections::read<std::vector<shim::opencl::DeclaredKernel>>(bytes);
  }
}

void selector(std::string& bytes) {
  const auto all = gpushim::devices(bytes);
  require(all.empty() || all.front() == gpushim::device(bytes), "the first that is listed is the one selected");
}

void npy(std::string& bytes) {
  const auto file = gpushim::cli::open_npy(temp_dir().put("input.npy", bytes));
  uint64_t bytes_read = 0;
  gpushim::cli::read_npy(file, [&](uint64_t /*offset*/, std::span<const char> piece) { bytes_read += piece.size(); });
  require(bytes_read == file.data_size && bytes_read <= bytes.size(), "the values are those that the file holds");
}

// Draws numbers from the start of an input. Once that is used up, it gives zeros.
class InputReader {
 public:
  explicit InputReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t byte() {
    if (rest_.empty()) return 0;
    const auto value = uint8_t(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }

  // Most are below 250, a few are multiples of 256, and the others can have any magnitude.
  uint64_t number() {
    const uint64_t first = byte();
    if (first < 250) return first;
    if (first == 250) return byte() << 8;
    const uint64_t large = ~byte();
    return large >> byte() % 64;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

// An object of a packed call, which refers to a part of `memory`, and perhaps to the buffer.
gpushim_object read_object(InputReader& input, std::vector<uint8_t>& memory, gpushim_buffer* buffer) {
  auto object = gpushim::sized<gpushim_object>();
  const uint64_t flags = input.byte();
  const uint64_t start = input.number() % memory.size();
  object.access = (flags & 7) == 2 ? 3 : flags & 7;  // never write-only, since such memory comes back undefined
  object.offset = input.number();
  object.buffer = (flags & 8) != 0 ? buffer : nullptr;
  object.size = std::min(input.number(), memory.size() - start);
  if ((flags & 16) != 0) {
    object.user = &memory[start];
  } else {
    object.memory = &memory[start];
  }
  if ((flags & 32) != 0) object.acquire = [](void* user) { return user; };
  if ((flags & 64) != 0) object.release = [](void*, void*, uint32_t) {};
  return object;
}

// This runs on the fake libcuda, whose kernel `nothing` takes any parameters and writes nothing. So the host's memory
// must come back unchanged.
void packed_call(std::string& bytes) {
  static const auto kernel =
      gpushim::device("cuda")
          .load(
              ".version 6.0\n.target sm_50\n.address_size 64\n.entry nothing(.param .u8 a, .param .u64 b, .param "
              ".align 8 .b8 c[24], .param .f32 d, .param .u64 e, .param .u64 f) {}")
          .kernel("nothing");
  static const auto buffer = gpushim::device("cuda").allocate<char>(64);
  InputReader input(bytes);
  std::vector<uint8_t> memory(1 << 16, 7);
  std::vector<uint8_t> result(input.byte());
  std::vector<gpushim_object> objects(input.byte() % 6);
  for (gpushim_object& object : objects) object = read_object(input, memory, buffer.get());
  const gpushim_range range{sizeof range,
                            uint16_t(input.byte() % 5),
                            uint16_t(input.byte() % 5),
                            {input.number(), input.byte(), input.byte()},
                            {input.number(), input.number(), input.number()},
                            {input.number()},
                            input.number(),
                            {}};
  // A large launch would only be slow.
  const double work_items = double(range.global[0]) * double(1 + range.global[1]) * double(1 + range.global[2]) *
                            double(1 + range.local[0] % 2048);
  if (work_items > 1e5) return;
  const uint32_t flags = input.byte() % 3;
  const std::vector<char> parameters(input.rest().begin(), input.rest().end());
  const gpushim_packed_call call{
      sizeof call,       flags,          kernel.get(),   nullptr,       &range,       parameters.data(),
      parameters.size(), objects.data(), objects.size(), result.data(), result.size()};
  const gpushim_status status = gpushim_call(&call);
  require(std::count(memory.begin(), memory.end(), 7) == ptrdiff_t(memory.size()), "the host's memory is unchanged");
  gpushim::check(status);
}

struct Counts {
  ~Counts() { std::cout << accepted << " accepted, " << refused << " refused\n"; }
  uint64_t accepted = 0;
  uint64_t refused = 0;
} counts;

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto target = std::map<std::string_view, void (*)(std::string&)>{
      {"ptx", ptx},
      {"bundle", bundle},
      {"cache", cache},
      {"selector", selector},
      {"npy", npy},
      {"packed_call", packed_call},
      {"cuda_binary", cuda_binary},
      {"cuda_source",
       cuda_source}}.at(std::getenv("FUZZ_TARGET"));
  try {
    std::string bytes(reinterpret_cast<const char*>(data), size);
    target(bytes);
    ++counts.accepted;
  } catch (const std::runtime_error& error) {
    const auto* ours = dynamic_cast<const gpushim::Error*>(&error);
    require(*error.what() != '\0' && (ours == nullptr || ours->status() != GPUSHIM_INTERNAL_ERROR), error.what());
    ++counts.refused;
  }
  return 0;
}
