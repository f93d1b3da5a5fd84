// A host program: its code in executable memory, and its kernels.
//
// The code finds its `local` variables at a fixed distance from itself. So each worker thread gets a copy of the code
// and the variables, and no thread-local storage is needed. A process may have only about 65,000 mappings, so the
// copies lie in banks: first the code of every copy, and then the variables of every copy. A bank takes two mappings,
// however many workers there are.
#include "backends/host/program.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "backends/host/imports.hpp"
#include "backends/host/kernel.hpp"
#include "kernels/cross/elf_linker.hpp"
#include "kernels/cross_compiled_code.hpp"
#include "support/error.hpp"

namespace shim::host {
namespace {

// Where each worker's copy of the code starts. All workers share one copy if there is no `local` variable.
std::vector<uint64_t> offsets_of_copies(const cross::Image& image, size_t workers) {
  std::vector<uint64_t> offsets(workers);
  if (image.data_size == 0) return offsets;
  const uint64_t bank_size = 2 * image.data_offset();  // half for code, and half for variables
  for (size_t worker = 0; worker < workers; ++worker) {
    const uint64_t bank = worker / image.bank_copies;
    const uint64_t index_in_bank = worker % image.bank_copies;
    offsets[worker] = bank * bank_size + index_in_bank * image.stride;
  }
  return offsets;
}

// Writes one copy of the code at `start`, and fills in the absolute addresses that it holds.
void place_copy(const cross::Image& image, std::byte* start) {
  std::memcpy(start, image.code.data(), image.code.size());
  for (const auto& [at, target, imported] : image.addresses) {
    const uint64_t address = imported ? import_address(target) : reinterpret_cast<uint64_t>(start) + target;
    std::memcpy(start + at, &address, sizeof address);
  }
}

class Program final : public backend::Program {
 public:
  Program(std::vector<cross::Kernel> compiled, const cross::Image& image, size_t workers)
      : compiled_(std::move(compiled)),
        functions_(image.functions),
        copy_offsets_(offsets_of_copies(image, workers)),
        pages_(copy_offsets_.back() + image.data_offset() + image.data_size) {
    const size_t count = image.data_size > 0 ? workers : 1;
    for (size_t copy = 0; copy < count; ++copy) place_copy(image, pages_.data() + copy_offsets_[copy]);
    for (size_t first = 0; first < count; first += image.bank_copies) {
      pages_.make_executable(copy_offsets_[first], image.data_offset());
    }
    handle = reinterpret_cast<uint64_t>(pages_.data());
    for (const cross::Kernel& kernel : compiled_) signatures.push_back(kernel.signature);
    runs_every_kernel = can_run_all(compiled_);
  }

  backend::Kernel& kernel(size_t index) override {
    const cross::Kernel& compiled = compiled_[index];
    require_runnable(compiled);
    std::vector<std::byte*> loops = work_item_loops_of(compiled);
    const std::lock_guard lock(mutex_);
    return kernels_.try_emplace(index, compiled, signatures[index], std::move(loops), copy_offsets_).first->second;
  }

 private:
  std::vector<std::byte*> work_item_loops_of(const cross::Kernel& kernel) const {
    // A damaged bundle may claim that a kernel has no region.
    const uint64_t region_count = std::max<uint64_t>(kernel.region_count, 1);
    std::vector<std::byte*> loops;
    for (uint64_t region = 0; region < region_count; ++region) {
      const auto found = functions_.find(cross::work_item_loop_symbol(kernel, region));
      if (found == functions_.end()) {
        fail(Status::invalid_code, "the host code has no function for region {} of {}", region, kernel.signature.name);
      }
      loops.push_back(pages_.data() + found->second);
    }
    return loops;
  }

  const std::vector<cross::Kernel> compiled_;
  const std::map<std::string, uint64_t> functions_;  // the offset of each in a copy
  const std::vector<uint64_t> copy_offsets_;
  const machine::Pages pages_;
  std::mutex mutex_;
  std::map<size_t, Kernel> kernels_;
};

}  // namespace

std::unique_ptr<backend::Program> load_program(cross::Compiled compiled, size_t workers) {
  auto program = std::make_unique<Program>(std::move(compiled.kernels), cross::link(compiled.code, workers), workers);
  program->log = std::move(compiled.log);
  return program;
}

}  // namespace shim::host
