#include "kernels/type.hpp"

namespace shim {

const char* name_of(Type type) {
  switch (type) {
    case Type::i8: return "i8";
    case Type::i16: return "i16";
    case Type::i32: return "i32";
    case Type::i64: return "i64";
    case Type::u8: return "u8";
    case Type::u16: return "u16";
    case Type::u32: return "u32";
    case Type::u64: return "u64";
    case Type::f16: return "f16";
    case Type::f32: return "f32";
    case Type::f64: return "f64";
    case Type::bytes: return "bytes";
    case Type::buffer: return "buffer";
    case Type::local: return "local memory";
    case Type::native: return "native handle";
    case Type::any_integer: return "integer";
    case Type::any_real: return "real number";
    case Type::boolean: return "bool";
    case Type::address: return "address";
    case Type::image: return "image";
    case Type::sampler: return "sampler";
    case Type::unknown: break;
  }
  return "unknown";
}

}  // namespace shim
