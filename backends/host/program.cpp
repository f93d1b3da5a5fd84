#include "backends/host/program.hpp"

#include <algorithm>
#include <cstring>

#include "backends/host/imports.hpp"
#include "backends/host/kernel.hpp"
#include "kernels/cross/object.hpp"
#include "support/error.hpp"

namespace shim::host {
namespace {

// The code finds its `local` variables at a fixed distance. So where there are any, each worker has a copy of the
// whole, and no system's thread-local storage is needed.
class Program final : public backend::Program {
 public:
  Program(std::vector<cross::Kernel> compiled, const cross::Image& image, size_t workers)
      : compiled_(std::move(compiled)),
        functions_(image.functions),
        workers_(workers),
        stride_(image.data_size > 0 ? image.data_offset + round_up(image.data_size, cross::kImagePage) : 0),
        pages_(std::max(stride_ * workers, image.data_offset)) {
    for (size_t copy = 0; copy < (stride_ > 0 ? workers : 1); ++copy) {
      std::byte* start = pages_.data() + copy * stride_;
      std::memcpy(start, image.code.data(), image.code.size());
      for (const auto& [at, target, imported] : image.addresses) {
        const uint64_t address = imported ? import_address(target) : reinterpret_cast<uint64_t>(start) + target;
        std::memcpy(start + at, &address, sizeof address);
      }
      pages_.seal(copy * stride_, image.data_offset);
    }
    handle = reinterpret_cast<uint64_t>(pages_.data());
    for (const cross::Kernel& kernel : compiled_) signatures.push_back(kernel.signature);
  }

  backend::Kernel& kernel(size_t index) override {
    const cross::Kernel& compiled = compiled_[index];
    std::vector<std::byte*> rows;
    while (rows.empty() || rows.size() < compiled.region_count) {
      const auto row = functions_.find(cross::row_symbol(compiled, rows.size()));
      if (row == functions_.end())
        fail(Status::invalid_code, "the host code lacks a part of {}", compiled.signature.name);
      rows.push_back(pages_.data() + row->second);
    }
    const std::lock_guard lock(mutex_);
    return kernels_.try_emplace(index, compiled, signatures[index], std::move(rows), stride_, workers_).first->second;
  }

 private:
  const std::vector<cross::Kernel> compiled_;
  const std::map<std::string, uint64_t> functions_;
  const size_t workers_;
  const uint64_t stride_;
  const machine::Pages pages_;
  std::mutex mutex_;
  std::map<size_t, Kernel> kernels_;
};

}  // namespace

std::unique_ptr<backend::Program> load_program(cross::Compiled compiled, size_t workers) {
  auto program = std::make_unique<Program>(std::move(compiled.kernels), cross::link(compiled.code), workers);
  program->log = std::move(compiled.log);
  return program;
}

}  // namespace shim::host
