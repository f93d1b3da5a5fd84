// Finds and reads the files that a source includes. It is not a preprocessor: it follows every #include, also those in
// a branch of an #if that the compiler will skip.
#pragma once

#include "kernels/source/source.hpp"

namespace shim {

// The source has no defines yet. Fails with limit_exceeded, and for a bundle with unsupported if it has a computed
// include.
Source collect_headers(const Code& code, const BuildOptions& options, SourceUse use);

}  // namespace shim
