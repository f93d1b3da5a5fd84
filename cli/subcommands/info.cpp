// gpushim info: the drivers, how the search for each went, and the devices.
#include <cstdlib>
#include <gpushim.hpp>
#include <optional>

#include "cli/json.hpp"
#include "cli/output.hpp"
#include "cli/subcommands/device_check.hpp"
#include "cli/subcommands/subcommands.hpp"

namespace gpushim::cli {
namespace {

// A backend's driver or a compiler, and the paths at which it was looked for.
struct Driver {
  std::string name;
  gpushim_report report;
  std::vector<gpushim_attempt> attempts;
};

struct Property {
  std::string name;
  std::optional<Value> value;
  std::string error;
};

// Whether one of the devices uses this driver. The NVRTC compiler counts as part of CUDA.
bool serves_any(std::string_view driver, const std::vector<Device>& devices) {
  const std::string_view backend = driver == "nvrtc" ? "cuda" : driver;
  return std::any_of(devices.begin(), devices.end(), [&](const Device& device) { return device.backend() == backend; });
}

Driver read_driver(const char* name) {
  Driver driver{name, sized<gpushim_report>(), {}};
  check(gpushim_driver_report(name, &driver.report));
  for (uint32_t index = 0; index < driver.report.attempt_count; ++index) {
    auto attempt = sized<gpushim_attempt>();
    check(gpushim_driver_attempt(name, index, &attempt));
    driver.attempts.push_back(attempt);
  }
  return driver;
}

// An error is kept and not thrown, so that the other properties are still listed. For example, the free memory cannot
// be read while another process holds the GPU exclusively.
Property read_property(const Device& device, const std::string& name) {
  try {
    return {name, device.property(name), ""};
  } catch (const Error& error) {
    return {name, std::nullopt, error.what()};
  }
}

std::string as_json(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return json::text(*text);
  if (const auto* boolean = std::get_if<bool>(&value)) return json::boolean(*boolean);
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  std::vector<std::string> items;
  for (const int64_t item : std::get<std::vector<int64_t>>(value)) items.push_back(std::to_string(item));
  return json::array(items);
}

// gpushim's settings that have a value, and the other environment variables that affect the search for drivers.
json::Members settings() {
  json::Members found;
  for (uint32_t index = 0; gpushim_setting_name(index) != nullptr; ++index) {
    const char* name = gpushim_setting_name(index);
    const char* value = "";
    check(gpushim_setting_get(name, &value));
    if (*value != '\0') found.emplace_back(name, json::text(value));
  }
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "LD_LIBRARY_PATH"}) {
    if (const char* value = std::getenv(name)) found.emplace_back(name, json::text(value));
  }
  return found;
}

std::string as_json(const Device& device, const CheckResult* checked) {
  json::Members members, errors;
  if (checked != nullptr) {
    members.emplace_back(
        "check", json::object({{"outcome", json::text(checked->outcome)}, {"reason", json::text(checked->reason)}}));
  }
  for (const std::string& name : device.property_names()) {
    const Property property = read_property(device, name);
    members.emplace_back(name, property.value ? as_json(*property.value) : "null");
    if (!property.value) errors.emplace_back(name, json::text(property.error));
  }
  if (!errors.empty()) members.emplace_back("errors", json::object(errors));
  return json::object(members);
}

std::string as_json(const Driver& driver) {
  std::vector<std::string> attempts;
  attempts.reserve(driver.attempts.size());
  for (const gpushim_attempt& attempt : driver.attempts) {
    attempts.push_back(json::object({{"path", json::text(attempt.path)},
                                     {"ok", json::boolean(attempt.ok != 0)},
                                     {"outcome", json::text(attempt.outcome)},
                                     {"advice", json::text(attempt.advice)}}));
  }
  return json::object({{driver.report.is_backend != 0 ? "backend" : "compiler", json::text(driver.name)},
                       {"ok", json::boolean(driver.report.ok != 0)},
                       {"reason", json::text(driver.report.reason)},
                       {"version", json::text(driver.report.version)},
                       {"attempts", json::array(attempts)}});
}

void print_json(const std::vector<Driver>& drivers, const std::vector<Device>& devices,
                const std::vector<CheckResult>& checks) {
  std::vector<std::string> backends, compilers, described;
  for (const Driver& driver : drivers) {
    std::vector<std::string>& list = driver.report.is_backend != 0 ? backends : compilers;
    list.push_back(as_json(driver));
  }
  described.reserve(devices.size());
  for (size_t index = 0; index < devices.size(); ++index) {
    described.push_back(as_json(devices[index], checks.empty() ? nullptr : &checks[index]));
  }
  print(json::object({{"drivers", json::array(backends)},
                      {"compilers", json::array(compilers)},
                      {"devices", json::array(described)},
                      {"version", json::text(gpushim_version())},
                      {"system", json::text(GPUSHIM_SYSTEM)},
                      {"settings", json::object(settings())}}));
  print("\n");
}

void print_driver(const Driver& driver) {
  const bool ok = driver.report.ok != 0;
  print("  " + driver.name + (ok ? ": ok, version " : ": unavailable: "));
  print(std::string(ok ? driver.report.version : driver.report.reason) + '\n');
  for (const gpushim_attempt& attempt : driver.attempts) {
    const std::string advice = attempt.advice;
    print(std::string("    ") + attempt.path + ": " + attempt.outcome + '\n');
    if (!advice.empty()) print("      " + advice + '\n');
  }
}

void print_device(const Device& device, bool in_full) {
  constexpr size_t kNameWidth = 28;
  const std::vector<std::string> summary{"type", "architecture", "driver_version", "memory",   "compute_units",
                                         "fp64", "fp16",         "images",         "subgroups"};
  print("  " + device.id() + ": " + device.name() + '\n');
  for (const std::string& name : in_full ? device.property_names() : summary) {
    const Property property = read_property(device, name);
    std::string line = "    " + name;
    line.append(kNameWidth - std::min(kNameWidth, name.size()) + 1, ' ');
    if (!property.value) {
      line += "unavailable: " + property.error;
    } else if (const auto* text = std::get_if<std::string>(&*property.value)) {
      line += *text;
    } else {
      line += as_json(*property.value);
    }
    print(line + '\n');
  }
}

void print_text(const std::vector<Driver>& drivers, const std::vector<Device>& devices, bool in_full) {
  print(std::string("gpushim ") + gpushim_version() + " for " GPUSHIM_SYSTEM "\n");
  for (const auto& [name, value] : settings()) print(("  " + name).append("=").append(value) + '\n');
  print("\nDrivers\n");
  for (const Driver& driver : drivers) print_driver(driver);
  print(devices.empty() ? "\nNo devices\n" : "\nDevices, best first\n");
  for (const Device& device : devices) print_device(device, in_full);
}

// With `print_progress`, each device's id is printed before its check, and the outcome after it.
std::vector<CheckResult> check_devices(const std::vector<Device>& devices, bool print_progress) {
  if (print_progress) print("\nChecks\n");
  std::vector<CheckResult> results;
  for (const Device& device : devices) {
    if (print_progress) print("  " + device.id() + ": ");
    flush_output();  // if the driver crashes, the report and the device's id have been printed
    const CheckResult& result = results.emplace_back(check_device(device));
    if (print_progress) print(result.outcome + (result.reason.empty() ? "" : ": ") + result.reason + '\n');
  }
  return results;
}

std::vector<std::string> driver_names() {
  std::vector<std::string> names;
  for (uint32_t index = 0; gpushim_driver_name(index) != nullptr; ++index)
    names.emplace_back(gpushim_driver_name(index));
  return names;
}

}  // namespace

void execute(const InfoRequest& request) {
  const bool has_selector = !request.device.empty();
  std::vector<Device> matches = devices(request.device);
  // An empty list comes with no reason. Asking for a single device throws an error that has it.
  if (has_selector && matches.empty()) matches.push_back(device(request.device));

  // Asking about a driver opens it. So with a selector, only the drivers of the matching devices are listed.
  std::vector<Driver> drivers;
  for (const std::string& name : driver_names()) {
    if (!has_selector || serves_any(name, matches)) drivers.push_back(read_driver(name.c_str()));
  }

  if (!request.json) print_text(drivers, matches, has_selector);
  std::vector<CheckResult> checks;
  if (request.check) checks = check_devices(matches, !request.json);
  if (request.json) print_json(drivers, matches, checks);
  flush_output();

  const auto has_failed = [](const CheckResult& result) { return result.outcome == "failed"; };
  if (std::any_of(checks.begin(), checks.end(), has_failed)) throw std::runtime_error("a device failed its check");
}

}  // namespace gpushim::cli
