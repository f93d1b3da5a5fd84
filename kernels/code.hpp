// Code as the user gave it, before any build: its bytes, and which kind of code they are.
#pragma once

#include <memory>
#include <string>

#include "kernels/ptx/parser.hpp"
#include "support/files.hpp"

namespace shim {

inline constexpr uint64_t kMaxCodeSize = uint64_t{512} << 20;

// The values are those of gpushim_code_kind.
enum class CodeKind : int32_t { detect, ptx, cubin, fatbin, opencl_c, cuda_cpp, bundle };

// Such as "OpenCL C".
const char* name_of(CodeKind kind);

struct Bundle;

struct Code {
  // These detect the kind, or check the one that is stated. They fail with invalid_code or limit_exceeded.
  static Code from_bytes(std::string_view bytes, std::string name, CodeKind kind);
  static Code from_file(const Path& path, CodeKind kind);

  bool is_source() const { return kind == CodeKind::opencl_c || kind == CodeKind::cuda_cpp; }
  bool has_opencl_c() const;

  CodeKind kind = CodeKind::detect;
  std::string name;
  Path folder;  // absolute; empty unless the code came from a file
  std::string bytes;
  ptx::Module ptx;                         // set for PTX only
  std::shared_ptr<const Bundle> bundle{};  // set for a bundle only
};

}  // namespace shim
