// Selectors, such as "cuda,fp64|host": which devices fit one, best first.
#pragma once

#include <functional>
#include <optional>

#include "runtime/device.hpp"

namespace shim::runtime {

class Selector {
 public:
  // Empty text fits every device. Fails with invalid_argument.
  explicit Selector(std::string_view text);

  // Like the constructor, but empty text stands for GPUSHIM_DEVICE.
  static Selector or_default(std::string_view text);

  // Calls `take` once for each device that fits, until it returns true, and returns that device or null. A backend is
  // opened only when the search reaches it.
  Device* find(const std::function<bool(Device&)>& take) const;

  // Fails with no_device, or with forked if the only ones that fit were inherited.
  Device& best() const;

  // A line for each backend that could have a match and has no device, which says why. If `with_devices`, also a line
  // for each device of the others.
  std::string describe_backends(bool with_devices) const;

  // Fails with no_device, and says what devices there are.
  [[noreturn]] void fail_for_no_match() const;

 private:
  // The terms between two bars. A device must fit them all.
  struct Alternative {
    std::vector<Device*> devices_in(const backend::Descriptor& descriptor) const;
    bool may_be_in(const backend::Descriptor& descriptor) const;
    bool fits(const Device& device) const;

    std::vector<const backend::Descriptor*> backends;
    std::vector<std::string> ids, names, uuids;
    std::vector<backend::DeviceType> types;
    std::vector<bool backend::DeviceInfo::*> features;
    bool by_local_rank = false;
  };

  // Such as "with fp64, without images". It has fp64, and each other feature that a term asks for.
  std::string describe_features(const Device& device) const;
  void add_term(Alternative& alternative, std::string_view term) const;

  std::string text_;
  const char* origin_ = "";  // says in a message where the text came from
  std::vector<Alternative> alternatives_;
};

}  // namespace shim::runtime
