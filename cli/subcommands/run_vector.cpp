#include "cli/subcommands/run_vector.hpp"

#include "cli/exit_status.hpp"
#include "cli/subcommands/run_parameter.hpp"
#include "cli/text.hpp"

namespace gpushim::cli {
namespace {

void check_takes_vector(const gpushim_parameter& parameter) {
  if (parameter.type == GPUSHIM_BYTES || parameter.type == GPUSHIM_UNKNOWN) return;
  if (parameter.type == GPUSHIM_BUFFER) {
    refuse_argument(parameter, "takes a buffer, such as buf:f32:1,2,3, and was given a vector");
  }
  const char* advice = is_float(parameter.type) ? "; write a fraction with a point, as in 1.5" : "";
  refuse_argument(parameter, std::string("is not a vector, and was given a list of numbers") + advice);
}

const NumberType& choose_element(const NumberType* stated, const gpushim_parameter& parameter) {
  const NumberType* declared = element_type(parameter);
  if (declared == nullptr) {
    if (stated == nullptr) refuse_argument(parameter, "has no known element type: state one, as in f32:1,2,3,4");
    return *stated;
  }
  if (stated != nullptr && stated != declared) {
    refuse_argument(parameter, "takes a vector of " + std::string(declared->name) + ", and was given one of " +
                                   std::string(stated->name));
  }
  return *declared;
}

void check_element_count(size_t count, const NumberType& type, const gpushim_parameter& parameter) {
  if (parameter.size == 0) return;  // the size is unknown
  if (element_type(parameter) != nullptr) {
    const uint64_t wanted = parameter.width == 3 ? 3 : parameter.size / type.size;
    if (count == wanted) return;
    refuse_argument(parameter, "takes " + std::to_string(wanted) + " numbers, and was given " + std::to_string(count));
  }
  if (count * type.size == parameter.size) return;
  refuse_argument(parameter, "takes " + std::to_string(parameter.size) + " bytes, and was given " +
                                 std::to_string(count) + " numbers of " + std::to_string(type.size) + " bytes each");
}

}  // namespace

std::string vector_bytes(std::string_view list, const NumberType* stated, const gpushim_parameter& parameter) {
  check_takes_vector(parameter);
  const NumberType& type = choose_element(stated, parameter);
  const std::vector<std::string_view> items = split_list(list);
  check_element_count(items.size(), type, parameter);

  std::string bytes(std::max<uint64_t>(parameter.size, items.size() * type.size), '\0');
  try {
    for (size_t index = 0; index < items.size(); ++index) type.parse(items[index], &bytes[index * type.size]);
  } catch (const UsageError& error) {
    refuse_argument(parameter, "takes a vector of " + std::string(type.name) + ", and " + error.what());
  }
  return bytes;
}

}  // namespace gpushim::cli
