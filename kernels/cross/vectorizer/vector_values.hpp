// The names and variables that hold each value of the scalar code, while the vector code is written.
#pragma once

#include <map>

#include "kernels/cross/vectorizer/vector_writer.hpp"

namespace shim::cross::vectorizer {

// A uniform or strided value has only a base, and a varying one only a vector. One whose stride is checked has all
// three.
enum class Part {
  base,          // the value of lane 0, a scalar
  stride_holds,  // an i1: whether every active lane follows from the base and the stride
  vector
};

struct Variable {
  std::string type;
  std::string address;
};

class VectorValues {
 public:
  VectorValues(const ScalarCode& scalar_code, const std::vector<Shape>& value_shapes, VectorWriter& code_writer);

  // The parts that are computed and kept for the value.
  std::vector<Part> parts_of(ValueId value) const;
  std::string type_of(ValueId value, Part part) const;

  // Any value has a vector and `stride_holds`. If they are not among its parts, they follow from its shape.
  std::string get(ValueId value, Part part);
  void set(ValueId value, Part part, const std::string& name);
  // The name that get() gave last is only good in the block that asked for it, and in those that it dominates.
  void forget_names() { names_.clear(); }

  // The same name always gives the same variable.
  const Variable& variable(const std::string& name, const std::string& type, bool is_in_frame = false);
  std::string read(const Variable& from);
  void write(const Variable& to, const std::string& value);
  // The vector of the strided value with this base.
  std::string spread(ValueId value, const std::string& base);

  // The instructions that must come first in the function, and the size of the frame. Both grow as code is written.
  const std::string& declarations() const { return declarations_; }
  uint64_t frame_bytes() const;

  const ScalarCode& code;
  const std::vector<Shape>& shapes;
  VectorWriter& writer;
  std::string mask;     // the lanes that are active in the block that is being written
  std::string is_full;  // whether all are

 private:
  const Variable& variable_of(ValueId value, Part part);
  // `frame` is empty for the stack.
  void allocate(const std::string& address, const std::string& type, ir::Layout layout, std::string_view frame);

  const std::vector<Lifetime> lifetimes_;
  std::map<std::pair<ValueId, Part>, std::string> names_;
  std::map<std::string, Variable> variables_;
  std::string declarations_;
  ir::Layout frame_;
};

// These write the vector code of one operation.
void write_elementwise(VectorValues& values, const Operation& operation);  // (vector_arithmetic.cpp)
void write_serial(VectorValues& values, const Operation& operation);       // (vector_arithmetic.cpp)
void write_access(VectorValues& values, const Operation& operation);       // (vector_memory.cpp)

}  // namespace shim::cross::vectorizer
