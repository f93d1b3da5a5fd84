#include "cli/subcommands/run_argument.hpp"

#include <charconv>

#include "cli/exit_status.hpp"
#include "cli/npy.hpp"
#include "cli/subcommands/run_conversion.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/subcommands/run_vector.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

void fill_with_zeros(const Buffer& buffer) {
  const char zero = 0;
  check(gpushim_buffer_fill(nullptr, buffer.get(), 0, buffer.size_bytes(), &zero, 1));
}

void fill_with_range(const Buffer& buffer, const NumberType& type) {
  std::string chunk;
  for (uint64_t offset = 0; offset < buffer.size_bytes(); offset += kChunkSize) {
    chunk.resize(std::min(kChunkSize, buffer.size_bytes() - offset));
    type.count_from(offset / type.size, chunk);
    buffer.write(offset, chunk.data(), chunk.size());
  }
}

// Whether it is a letter and a width, such as f32. number_type() then says what is wrong with one such as f8.
bool looks_like_type(std::string_view form) { return !form.empty() && form.size() <= 3 && is_integer(form.substr(1)); }

std::string parse_values(const NumberType& type, std::string_view list) {
  const std::vector<std::string_view> items = split_list(list);
  std::string values(items.size() * type.size, '\0');
  for (size_t index = 0; index < items.size(); ++index) type.parse(items[index], &values[index * type.size]);
  return values;
}

std::vector<uint64_t> parse_shape(std::string_view list) {
  std::vector<uint64_t> shape;
  for (const std::string_view length : split_list(list)) shape.push_back(parse_size(length));
  if (shape.empty()) throw UsageError("it needs a count, or a shape such as 480,640");
  return shape;
}

uint64_t bytes_in(const std::vector<uint64_t>& shape, const NumberType& type) {
  uint64_t size = type.size;
  for (const uint64_t length : shape) {
    if (length != 0 && size > UINT64_MAX / length) throw UsageError("its size in bytes does not fit in 64 bits");
    size *= length;
  }
  return size;
}

}  // namespace

Argument::Argument(const std::string& word) {
  constexpr std::string_view kImage = "image:";
  if (word.starts_with(kImage)) {
    parse_image(word.substr(kImage.size()));
  } else {
    parse(word);
  }
}

void Argument::parse_image(const std::string& rest) {
  const size_t colon = rest.find(':');
  if (colon != std::string::npos) {
    image_options_ = ImageOptions::parse(std::string_view(rest).substr(0, colon));
    parse(rest.substr(colon + 1));
  }
  if (!is_buffer()) throw UsageError("the form is image:OPTIONS:FILE.npy or image:OPTIONS:zeros:TYPE:SHAPE");
}

void Argument::parse(const std::string& word) {
  const size_t colon = word.find(':');
  const std::string_view form = std::string_view(word).substr(0, colon);
  const std::string_view rest = std::string_view(word).substr(colon + 1);
  const bool is_list = word.find(',') != std::string::npos;
  // Files come first, since a path may hold a colon.
  if (word.ends_with(".npy") || word.ends_with(".NPY")) {
    parse_file(word);
  } else if (colon == std::string::npos && is_list) {
    parse_vector(word);
  } else if (colon == std::string::npos) {
    parse_plain_number(word);
  } else if (form == "buf" || form == "zeros" || form == "range") {
    parse_buffer(form, rest);
  } else if (form == "sampler") {
    sampler_options_ = SamplerOptions::parse(rest);
  } else if (form == "local") {
    raw_ = gpushim_arg_local(parse_size(rest));
  } else if (form == "bytes") {
    parse_bytes(rest);
  } else if (looks_like_type(form) && is_list) {
    stated_type_ = &number_type(form);
    parse_vector(rest);
  } else if (looks_like_type(form)) {
    stated_type_ = &number_type(form);
    numbers_ = rest;
    raw_.type = stated_type_->type;
    stated_type_->parse(rest, &raw_.value);
  } else {
    throw UsageError(quote(form) + " is not buf, zeros, range, local, bytes, image, sampler or a type such as f32");
  }
}

// A number with no type is converted to its parameter's type by the launch.
void Argument::parse_plain_number(std::string_view text) {
  if (!is_real(text)) throw UsageError("it is not a number, a .npy file or a form such as buf:f32:1,2,3");
  numbers_ = text;
  // As an integer, -0 would reach a float parameter without its sign.
  if (!is_integer(text) || text == "-0") {
    raw_.type = GPUSHIM_ANY_REAL;
    number_type("f64").parse(text, &raw_.value);
  } else if (text.starts_with('-')) {
    raw_.type = GPUSHIM_ANY_INTEGER;
    number_type("i64").parse(text, &raw_.value);
  } else {
    raw_.value.u64 = parse_size(text);
    raw_.type = raw_.value.u64 > INT64_MAX ? GPUSHIM_U64 : GPUSHIM_ANY_INTEGER;
  }
}

// The values are read in bind(), where the parameter gives their type and their count.
void Argument::parse_vector(std::string_view list) {
  for (const std::string_view item : split_list(list)) {
    if (!is_real(item)) throw UsageError(quote(item) + " is not a number");
  }
  numbers_ = list;
  is_vector_ = true;
}

void Argument::parse_bytes(std::string_view digits) {
  if (digits.empty() || digits.size() % 2 != 0) throw UsageError("it needs two hexadecimal digits for each byte");
  for (; !digits.empty(); digits.remove_prefix(2)) {
    uint8_t byte = 0;
    if (std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2) {
      throw UsageError(quote(digits.substr(0, 2)) + " is not a hexadecimal byte");
    }
    bytes_ += char(byte);
  }
  raw_.type = GPUSHIM_BYTES;
}

void Argument::parse_buffer(std::string_view form, std::string_view rest) {
  const size_t colon = rest.find(':');
  if (colon == std::string_view::npos) {
    throw UsageError("the form is " + std::string(form) + (form == "buf" ? ":TYPE:VALUE,..." : ":TYPE:COUNT"));
  }
  const NumberType& type = number_type(rest.substr(0, colon));
  rest.remove_prefix(colon + 1);
  element_ = &type;
  if (form == "buf") {
    std::string values = parse_values(type, rest);
    size_ = values.size();
    shape_ = {size_ / type.size};
    fill_ = [values = std::move(values)](const Buffer& buffer) { buffer.write(0, values.data(), values.size()); };
    return;
  }
  shape_ = parse_shape(rest);
  size_ = bytes_in(shape_, type);
  if (form == "zeros") {
    fill_ = fill_with_zeros;
  } else {
    const uint64_t count = size_ / type.size;
    if (count > 0 && count - 1 > type.max_range_value) {
      throw UsageError("it would count to " + std::to_string(count - 1) + ", and " + std::string(type.name) +
                       " ends at " + std::to_string(type.max_range_value));
    }
    fill_ = [&type](const Buffer& buffer) { fill_with_range(buffer, type); };
  }
}

void Argument::parse_file(const std::string& name) {
  NpyFile file = open_npy(name);
  file_ = name;
  element_ = file.type;
  shape_ = file.shape;
  size_ = file.data_size;
  fill_ = [file = std::move(file)](const Buffer& buffer) {
    read_npy(file,
             [&](uint64_t offset, std::span<const char> chunk) { buffer.write(offset, chunk.data(), chunk.size()); });
  };
}

gpushim_argument Argument::bind(const Device& device, const gpushim_parameter& parameter) {
  // A single number for a vector is a list too. CUDA has float1, and other vectors refuse it by its count.
  const bool wants_vector = parameter.type == GPUSHIM_BYTES && parameter.element != GPUSHIM_UNKNOWN;
  if (is_vector_ || (wants_vector && !numbers_.empty())) {
    bytes_ = vector_bytes(numbers_, stated_type_, parameter);
    raw_.type = GPUSHIM_BYTES;
  }
  if (raw_.type == GPUSHIM_BYTES) return gpushim_arg_bytes(bytes_.data(), bytes_.size());
  if (sampler_options_) {
    sampler_ = sampler_options_->create(device);
    return gpushim_arg_sampler(sampler_.get());
  }
  return is_buffer() ? bind_buffer(device, parameter) : raw_;
}

gpushim_argument Argument::bind_buffer(const Device& device, const gpushim_parameter& parameter) {
  if (image_options_ && parameter.image_kind == 0) refuse_argument(parameter, "is not an image");
  if (!file_.empty()) check_file_type(file_, *element_, parameter);
  buffer_ = device.allocate<char>(size_);
  refill();
  if (parameter.image_kind != 0) {
    image_.emplace(buffer_, *element_, shape_, image_options_.value_or(ImageOptions()), parameter);
    return gpushim_arg_image(image_->get());
  }
  gpushim_argument bound = gpushim_arg_buffer(buffer_.get());
  bound.element = element_->type;
  // A float3 takes the space of four floats. The flag lets the launch refuse unpadded rows of three for such a
  // parameter.
  if (!shape_.empty() && shape_.back() == 3) bound.element |= GPUSHIM_ELEMENT_TRIPLES;
  return bound;
}

}  // namespace gpushim::cli
