// The C API's code and program objects. A program is code that has been built for one device.
#pragma once

#include <unordered_map>

#include "runtime/buffer.hpp"
#include "support/trace/trace.hpp"

namespace shim::runtime {

class Kernel;

class CodeObject final : public Object {
 public:
  static constexpr Kind kKind = Kind::code;
  explicit CodeObject(Code code) : Object(kKind, nullptr), code(std::make_shared<const Code>(std::move(code))) {}

  const std::shared_ptr<const Code> code;
};

// The backend's program. A Program, its kernels and its globals share it, so each can outlive the others.
class Module final : public Resource {
 public:
  explicit Module(std::unique_ptr<backend::Program> native) : native(std::move(native)) {}
  void trace_release() const override { trace::retired("program", native->handle); }

  const std::unique_ptr<backend::Program> native;
  std::atomic<bool> has_global_buffers{false};  // the application has asked for one of its variables
  // It has run on a stream of the application's, with no event. The driver keeps it loaded until such a launch ends.
  std::atomic<bool> has_untracked_launches{false};
};

class Program final : public Object {
 public:
  static constexpr Kind kKind = Kind::program;

  // With no device, builds for the first that fits the selector and can run the code.
  static Ref<Program> build(Device* device, std::string_view selector, const std::shared_ptr<const Code>& code,
                            const BuildOptions& options);
  Program(Device& device, const Code& code, std::unique_ptr<backend::Program> native);

  Ref<Kernel> kernel(const std::string& name) const;
  Ref<Buffer> global(const std::string& name) const;

  const std::shared_ptr<Module> module;

 private:
  const std::string name_;
  const std::shared_ptr<const Bundle> bundle_;                        // null for other code
  std::unordered_multimap<std::string, size_t> by_symbol_, by_name_;  // each gives the index of a signature
};

}  // namespace shim::runtime
