// The tags under which bundles and the cache store compiled code. docs/reference/bundle-format.md lists them.
//
// Old bundles must stay readable. So a tag never changes its meaning, and a new member gets a new tag and a default
// that is right for the code in older bundles.
#pragma once

#include "kernels/bundle/sections.hpp"
#include "kernels/cross/compiled.hpp"
#include "kernels/cuda/image.hpp"

namespace shim {

void fields(auto& visit, Parameter& parameter) {
  visit("NAME", parameter.name);
  visit("DECL", parameter.type_name);
  visit("TYPE", parameter.type);
  visit("ELEM", parameter.element);
  visit("WDTH", parameter.width);
  visit("SIZE", parameter.size);
  visit("ALGN", parameter.alignment);
  visit("OFFS", parameter.offset);
  visit("PALN", parameter.pointee_alignment);
  visit("RDON", parameter.read_only);
  visit("CNST", parameter.constant);
  visit("CMPL", parameter.from_compiled_code);
  visit("IMGK", parameter.image.kind);
  visit("IMGA", parameter.image.access);
  visit("IMGP", parameter.image.pixel_types);
  visit("SMPL", parameter.is_sampler);
}

void fields(auto& visit, Signature& signature) {
  visit("NAME", signature.name);
  visit("SYMB", signature.symbol);
  visit("REQX", signature.required_local[0]);
  visit("REQY", signature.required_local[1]);
  visit("REQZ", signature.required_local[2]);
  visit("PARM", signature.parameters);
  visit("COOP", signature.syncs_grid);
}

namespace cuda {

void fields(auto& visit, Instance& instance) {
  visit("NAME", instance.expression);
  visit("SYMB", instance.symbol);
}

void fields(auto& visit, Image& image) {
  visit("NAME", image.name);
  visit("KIND", image.compiled_from);
  visit("ARCH", image.targets);
  visit("LIST", image.lists_kernels);
  visit("SIGN", image.signatures);
  visit("INST", image.instances);
  visit("GLOB", image.globals);
  visit("BITS", image.bytes);
  visit("WARN", image.log);
}

}  // namespace cuda

namespace cross {

void fields(auto& visit, Kernel& kernel) {
  visit("SIGN", kernel.signature);
  visit("ENTR", kernel.entry);
  visit("GRPS", kernel.uses_groups);
  visit("SLCS", kernel.takes_slices);
  visit("LMEM", kernel.local_memory);
  visit("STCK", kernel.stack_bytes);
  visit("FRAM", kernel.frame_bytes);
  visit("REGN", kernel.region_count);
  visit("XCHG", kernel.uses_exchange);
  visit("LANE", kernel.lanes);
  visit("RFSL", kernel.refusal);
}

void fields(auto& visit, Compiled& compiled) {
  visit("TRGT", compiled.target);
  visit("KERN", compiled.kernels);
  visit("BITS", compiled.code);
  visit("WARN", compiled.log);
}

}  // namespace cross
}  // namespace shim
