// The vector code of loads and stores. An inactive lane must not touch its address, which may be anything.
#include <bit>
#include <functional>

#include "kernels/cross/vectorizer/strides.hpp"
#include "kernels/cross/vectorizer/vector_values.hpp"
#include "support/text.hpp"

namespace shim::cross::vectorizer {
namespace {

using Indices = std::vector<int64_t>;

Indices indices_from(uint64_t first, uint64_t count, int64_t step = 1) {
  Indices indices;
  for (uint64_t index = 0; index < count; ++index) indices.push_back(int64_t(first) + int64_t(index) * step);
  return indices;
}

// The instructions of one access, for a function that has the scratch memory %spare.
class AccessWriter {
 public:
  AccessWriter(VectorWriter& writer, const Access& access, std::string mask)
      : writer_(writer),
        access_(access),
        type_(access.type),
        count_(access.elements.size()),
        lanes_(writer.unit.lanes),
        mask_(std::move(mask)) {}

  // A stretch of memory with `pitch` elements for each lane. Without `is_masked`, all of it is accessed.
  ir::Lines load_stretch(const std::string& address, bool is_masked) {
    const std::string type = writer_.vector_of(type_, access_.pitch);
    const std::string pointer = pointer_to(type, lowest_address(address));
    const std::string stretch = is_masked ? writer_.call(type, stretch_intrinsic("load"),
                                                         {pointer, "i32 1", stretch_mask(), type + " zeroinitializer"})
                                          : writer_.compute(format("load {}, {}, align 1", type, pointer));
    return in_order(deinterleave(stretch, access_.pitch));
  }

  void store_stretch(const ir::Lines& vectors, const std::string& address, bool is_masked) {
    const std::string type = writer_.vector_of(type_, access_.pitch);
    const std::string stretch = type + ' ' + interleave(in_order(vectors), access_.pitch);
    const std::string pointer = pointer_to(type, lowest_address(address));
    if (is_masked) {
      writer_.call("void", stretch_intrinsic("store"), {stretch, pointer, "i32 1", stretch_mask()});
    } else {
      writer_.write(format("store {}, {}, align 1", stretch, pointer));
    }
  }

  ir::Lines load_each_lane(const std::string& addresses) {
    if (count_ == 1) return {gather(addresses)};
    const std::string safe = with_spare(addresses);
    const std::string type = format("<{} x {}>", count_, type_);
    ir::Lines pieces;
    for (uint64_t lane = 0; lane < lanes_; ++lane) {
      pieces.push_back(writer_.compute(format("load {}, {}, align 1", type, pointer_of_lane(type, safe, lane))));
    }
    return deinterleave(concatenate(pieces, count_), count_);
  }

  // Where lanes have one address, the last of them wins, as it would if they ran one after another.
  void store_each_lane(const ir::Lines& vectors, const std::string& addresses) {
    if (count_ == 1) return scatter(vectors[0], addresses);
    const std::string safe = with_spare(addresses);
    const std::string type = format("<{} x {}>", count_, type_);
    const std::string all = interleave(vectors, count_);
    for (uint64_t lane = 0; lane < lanes_; ++lane) {
      const std::string piece =
          writer_.shuffle(type_, lanes_ * count_, all, "undef", indices_from(lane * count_, count_));
      writer_.write(format("store {} {}, {}, align 1", type, piece, pointer_of_lane(type, safe, lane)));
    }
  }

  std::string gather(const std::string& addresses) {
    const std::string type = writer_.vector_of(type_);
    const auto [pointers, mask] = pointers_and_mask(addresses);
    return writer_.call(type, lane_intrinsic("gather"), {pointers, "i32 1", mask, type + " zeroinitializer"});
  }

  void scatter(const std::string& vector, const std::string& addresses) {
    const auto [pointers, mask] = pointers_and_mask(addresses);
    writer_.call("void", lane_intrinsic("scatter"), {writer_.vector_of(type_) + ' ' + vector, pointers, "i32 1", mask});
  }

  // This and the next two return operands with their types.
  std::string pointer_to(const std::string& type, const std::string& address) {
    return format("{}* {}", type, writer_.compute(format("inttoptr i64 {} to {}*", address, type)));
  }

 private:
  std::string pointer_of_lane(const std::string& type, const std::string& addresses, uint64_t lane) {
    return pointer_to(
        type, writer_.compute(format("extractelement {} {}, i32 {}", writer_.vector_of("i64"), addresses, lane)));
  }

  // Without gather instructions, LLVM would test each lane's bit with a branch.
  std::pair<std::string, std::string> pointers_and_mask(const std::string& addresses) {
    const bool is_native = access_.size >= writer_.unit.min_gather;
    const std::string type = writer_.vector_of(type_ + '*');
    const std::string pointers = writer_.compute(
        format("inttoptr {} {} to {}", writer_.vector_of("i64"), is_native ? addresses : with_spare(addresses), type));
    return {type + ' ' + pointers, writer_.mask_type + ' ' + (is_native ? mask_ : writer_.splat("i1", "true"))};
  }

  // Sends the inactive lanes to the scratch memory.
  std::string with_spare(const std::string& addresses) {
    return writer_.select(mask_, "i64", addresses, writer_.splat("i64", "%spare"));
  }

  // The lane whose elements come at this position among the lanes in memory.
  uint64_t lane_at(uint64_t position) const { return access_.is_reversed ? lanes_ - 1 - position : position; }

  std::string lowest_address(const std::string& base) {
    return writer_.compute(format("sub i64 {}, {}", base, lane_at(0) * access_.pitch * access_.size));
  }

  ir::Lines in_order(ir::Lines vectors) {
    if (!access_.is_reversed) return vectors;
    for (std::string& vector : vectors)
      vector = writer_.shuffle(type_, lanes_, vector, "undef", indices_from(lanes_ - 1, lanes_, -1));
    return vectors;
  }

  std::string stretch_mask() {
    Indices indices;
    for (uint64_t index = 0; index < lanes_ * access_.pitch; ++index) {
      const bool is_gap = index % access_.pitch >= count_;
      indices.push_back(int64_t(is_gap ? lanes_ : lane_at(index / access_.pitch)));
    }
    const std::string mask = access_.pitch == 1 && !access_.is_reversed
                                 ? mask_
                                 : writer_.shuffle("i1", lanes_, mask_, "zeroinitializer", indices);
    return writer_.vector_of("i1", access_.pitch) + ' ' + mask;
  }

  std::string stretch_intrinsic(const char* name) const {
    return format("llvm.masked.{0}.{1}.p0{1}", name, writer_.suffix_of(type_, access_.pitch));
  }

  std::string lane_intrinsic(const char* name) const {
    return format("llvm.masked.{}.{}.v{}p0{}", name, writer_.suffix_of(type_), lanes_, writer_.suffix_of(type_, 0));
  }

  // Joins vectors of `size` elements. Their number is first rounded up to a power of two.
  std::string concatenate(ir::Lines vectors, uint64_t size) {
    vectors.resize(std::bit_ceil(vectors.size()), "undef");
    for (; vectors.size() > 1; size *= 2) {
      ir::Lines pairs;
      for (size_t index = 0; index < vectors.size(); index += 2) {
        pairs.push_back(writer_.shuffle(type_, size, vectors[index], vectors[index + 1], indices_from(0, 2 * size)));
      }
      vectors = std::move(pairs);
    }
    return vectors[0];
  }

  // Memory has the elements of each lane together, and the code has one vector for each element.
  ir::Lines deinterleave(const std::string& stretch, uint64_t pitch) {
    if (pitch == 1) return {stretch};
    ir::Lines vectors;
    for (uint64_t element = 0; element < count_; ++element) {
      vectors.push_back(
          writer_.shuffle(type_, lanes_ * pitch, stretch, "undef", indices_from(element, lanes_, int64_t(pitch))));
    }
    return vectors;
  }

  std::string interleave(const ir::Lines& vectors, uint64_t pitch) {
    if (pitch == 1) return vectors[0];
    Indices indices;
    for (uint64_t index = 0; index < lanes_ * pitch; ++index) {
      indices.push_back(index % pitch < count_ ? int64_t(index % pitch * lanes_ + index / pitch) : -1);
    }
    return writer_.shuffle(type_, lanes_ * std::bit_ceil(count_), concatenate(vectors, lanes_), "undef", indices);
  }

  VectorWriter& writer_;
  const Access& access_;
  const std::string& type_;
  const uint64_t count_;
  const uint64_t lanes_;
  const std::string mask_;
};

// One load or store of the scalar code.
class MemoryOperation {
 public:
  MemoryOperation(VectorValues& values, const Operation& operation)
      : values_(values),
        writer_(values.writer),
        is_load_(operation.kind == Kind::load),
        address_(operation.operands[0]),
        access_(values.code, operation, values.shapes),
        instructions_(values.writer, access_, values.mask),
        vector_type_(values.writer.vector_of(access_.type)),
        base_(values.shapes[address_].is_varying ? "" : values.get(address_, Part::base)) {}

  void write() {
    if (access_.pattern == Access::Pattern::uniform) return write_uniform();
    ir::Lines vectors;
    for (size_t index = 0; index < access_.elements.size() && !is_load_; ++index) {
      vectors.push_back(values_.get(access_.elements[index], Part::vector));
    }
    const bool is_masked = access_.size >= writer_.unit.min_masked_access;
    if (access_.pattern == Access::Pattern::broadcast) {
      vectors = write_usual_and_rare(vectors, values_.get(address_, Part::stride_holds), [&] { return broadcast(); });
    } else if (access_.pattern == Access::Pattern::contiguous && (is_masked || !access_.has_gaps())) {
      vectors = write_contiguous(vectors, is_masked);
    } else {
      vectors = access_each_lane(vectors, values_.get(address_, Part::vector));
    }
    for (size_t index = 0; index < vectors.size() && is_load_; ++index) {
      values_.set(access_.elements[index], Part::vector, vectors[index]);
    }
  }

 private:
  // Writes one way to make the access. It returns the loaded vectors, if it is a load.
  using Alternative = std::function<ir::Lines()>;

  // A block runs only if some lane is active, so the address is a good one.
  void write_uniform() {
    for (size_t index = 0; index < access_.elements.size(); ++index) {
      const ValueId element = access_.elements[index];
      if (is_load_) {
        values_.set(element, Part::base, load_at_base(index));
      } else {
        writer_.write(
            format("store {} {}, {}, align 1", access_.type, of_last_active_lane(element), pointer_at_base(index)));
      }
    }
  }

  ir::Lines broadcast() {
    ir::Lines vectors;
    for (size_t index = 0; index < access_.elements.size(); ++index)
      vectors.push_back(writer_.splat(access_.type, load_at_base(index)));
    return vectors;
  }

  std::string load_at_base(size_t index) {
    return writer_.compute(format("load {}, {}, align 1", access_.type, pointer_at_base(index)));
  }

  std::string pointer_at_base(size_t index) {
    return instructions_.pointer_to(access_.type,
                                    writer_.compute(format("add i64 {}, {}", base_, index * access_.size)));
  }

  std::string of_last_active_lane(ValueId value) {
    if (values_.shapes[value].is_uniform()) return values_.get(value, Part::base);
    const std::string bits = writer_.bits_type();
    const std::string active = bits + ' ' + writer_.bits_of_mask(values_.mask);
    const std::string above = writer_.call(bits, "llvm.ctlz." + bits, {active, "i1 true"});
    const std::string lane = writer_.compute(format("sub {} {}, {}", bits, writer_.unit.lanes - 1, above));
    return writer_.compute(
        format("extractelement {} {}, {} {}", vector_type_, values_.get(value, Part::vector), bits, lane));
  }

  // These return the loaded vectors, if it is a load.
  ir::Lines access_each_lane(const ir::Lines& stored, const std::string& addresses) {
    if (is_load_) return instructions_.load_each_lane(addresses);
    instructions_.store_each_lane(stored, addresses);
    return {};
  }

  // The stretch is accessed as a whole if the stride holds. Without masked instructions, every lane must be active too.
  ir::Lines write_contiguous(const ir::Lines& stored, bool is_masked) {
    const std::string may_access_whole =
        writer_.both(values_.get(address_, Part::stride_holds), is_masked ? "true" : values_.is_full);
    return write_usual_and_rare(stored, may_access_whole, [&] { return access_whole(stored, is_masked); });
  }

  // AVX2's masked stores are slow on AMD's processors, and on Zen 1 so are its masked loads. A full vector avoids them.
  ir::Lines access_whole(const ir::Lines& stored, bool is_masked) {
    if (!is_masked || writer_.unit.has_mask_registers || access_.has_gaps()) return access_stretch(stored, is_masked);
    return write_either(
        values_.is_full, [&] { return access_stretch(stored, false); }, [&] { return access_stretch(stored, true); });
  }

  ir::Lines access_stretch(const ir::Lines& stored, bool is_masked) {
    if (is_load_) return instructions_.load_stretch(base_, is_masked);
    instructions_.store_stretch(stored, base_, is_masked);
    return {};
  }

  ir::Lines write_usual_and_rare(const ir::Lines& stored, const std::string& is_usual,
                                 const Alternative& access_usually) {
    if (is_usual == "true") return access_usually();
    const std::string addresses = values_.get(address_, Part::vector);
    return write_either(writer_.expect(is_usual, true), access_usually,
                        [&] { return access_rarely(stored, addresses); });
  }

  ir::Lines write_either(const std::string& condition, const Alternative& if_true, const Alternative& if_false) {
    const std::string true_start = writer_.new_label();
    const std::string false_start = writer_.new_label();
    const std::string after = writer_.new_label();
    writer_.branch(condition, true_start, false_start);

    writer_.start_block(true_start);
    ir::Lines loaded = if_true();
    const std::string true_end = writer_.label;
    writer_.write("br label %" + after);

    writer_.start_block(false_start);
    const ir::Lines loaded_if_false = if_false();
    const std::string false_end = writer_.label;
    writer_.write("br label %" + after);

    writer_.start_block(after);
    for (size_t index = 0; index < loaded.size(); ++index) {
      loaded[index] = writer_.compute(format("phi {} [ {}, %{} ], [ {}, %{} ]", vector_type_, loaded[index], true_end,
                                             loaded_if_false[index], false_end));
    }
    return loaded;
  }

  // Without gather instructions the rare path is long, and would make builds slow. So it is a call.
  ir::Lines access_rarely(const ir::Lines& stored, const std::string& addresses) {
    if (access_.elements.size() == 1 && access_.size >= writer_.unit.min_gather)
      return access_each_lane(stored, addresses);
    const std::string function = define_rare_access();
    const std::string address_type = writer_.vector_of("i64");
    ir::Lines loaded;
    for (size_t index = 0; index < access_.elements.size(); ++index) {
      const std::string offset = writer_.splat("i64", std::to_string(index * access_.size));
      const std::string moved = writer_.compute(format("add {} {}, {}", address_type, addresses, offset));
      loaded.push_back(
          writer_.compute(format("call {0} {1}({2} {3}, {4} {5}, {0} {6})", vector_type_, function, address_type, moved,
                                 writer_.mask_type, values_.mask, is_load_ ? "undef" : stored[index])));
    }
    return loaded;
  }

  // Returns the name of a function that gathers or scatters one element for each lane.
  std::string define_rare_access() {
    VectorWriter body(writer_.unit);
    AccessWriter instructions(body, access_, "%mask");
    if (!is_load_) instructions.scatter("%stored", "%addresses");
    const std::string result = is_load_ ? instructions.gather("%addresses") : "undef";
    std::string name = format("@{}.{}", is_load_ ? "gather" : "scatter", writer_.suffix_of(access_.type));
    writer_.callees.merge(body.callees);
    writer_.callees.insert(
        format("define internal {0} {1}({2} %addresses, {3} %mask, {0} %stored) nounwind noinline cold noredzone {{\n"
               "%spare.memory = alloca i64\n"
               "%spare = ptrtoint i64* %spare.memory to i64\n"
               "{4}ret {0} {5}\n}}\n",
               vector_type_, name, writer_.vector_of("i64"), writer_.mask_type, body.code, result));
    return name;
  }

  VectorValues& values_;
  VectorWriter& writer_;
  const bool is_load_;
  const ValueId address_;
  const Access access_;
  AccessWriter instructions_;
  const std::string vector_type_;
  const std::string base_;  // of the address
};

}  // namespace

void write_access(VectorValues& values, const Operation& operation) { MemoryOperation(values, operation).write(); }

}  // namespace shim::cross::vectorizer
