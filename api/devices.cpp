// Settings, drivers, devices and properties.
#include "api/boundary.hpp"
#include "backends/host/device.hpp"
#include "loader/blas/libraries.hpp"
#include "loader/probe/prober.hpp"
#include "runtime/device_timer.hpp"
#include "runtime/properties.hpp"
#include "runtime/registry.hpp"
#include "runtime/selector.hpp"
#include "support/settings.hpp"
#include "support/thread_pool.hpp"
#include "support/trace/trace.hpp"

using namespace shim;
using namespace shim::api;
using namespace shim::runtime;

namespace {

// Fails with invalid_argument if the setting cannot have that value. The other settings are paths, or are checked as
// they take effect.
void check_setting(Setting setting, std::string_view value) {
  switch (setting) {
    case Setting::device: Selector{value}; break;
    case Setting::backends: check_backend_list(value); break;
    case Setting::threads: ThreadPool::parse_thread_limit(value); break;
    case Setting::host_target: host::check_target_setting(value); break;
    case Setting::vendor_libraries: blas::parse_use(value); break;
    case Setting::probe: loader::Prober::parse_timeout(value); break;
    case Setting::real: parse_real_setting(value); break;
    case Setting::transfer: thresholds_for_setting(value); break;
    case Setting::cache_limit:
    case Setting::pool_limit: settings::parse_size(setting, value); break;
    case Setting::check:
    case Setting::trace_timing: settings::check_switch(setting, value); break;
    default: break;
  }
}

}  // namespace

gpushim_status gpushim_setting_set(const char* name, const char* value) {
  return guarded([&] {
    const Setting setting = settings::named(required(name, "name"));
    check_setting(setting, text_or_empty(value));
    if (setting == Setting::trace) {
      trace::collect_work();
      trace::configure(value != nullptr ? value : environment_variable(name_of(setting)));
    }
    settings::set(setting, value != nullptr ? std::optional<std::string_view>(value) : std::nullopt);
    if (setting == Setting::trace_timing) trace::apply_timing_setting();
  });
}

gpushim_status gpushim_setting_get(const char* name, const char** value) {
  return guarded([&] { *required(value, "value") = settings::get(settings::named(required(name, "name"))).c_str(); });
}

const char* gpushim_setting_name(uint32_t index) {
  return index < kSettingNames.size() ? kSettingNames[index] : nullptr;
}

const char* gpushim_driver_name(uint32_t index) { return driver_name(index); }

gpushim_status gpushim_driver_report(const char* name, gpushim_report* report) {
  return guarded([&] {
    gpushim_report& result = output(report, "report");
    const loader::Report& found = report_of(required(name, "name"));
    result.is_backend = find_backend(lower(trim(name))) != nullptr;
    result.ok = found.ok();
    result.attempt_count = uint32_t(found.attempts.size());
    result.version = found.ok() ? found.version.c_str() : "";
    result.reason = found.reason.c_str();
  });
}

gpushim_status gpushim_driver_attempt(const char* name, uint32_t index, gpushim_attempt* attempt) {
  return guarded([&] {
    gpushim_attempt& result = output(attempt, "attempt");
    const auto& attempts = report_of(required(name, "name")).attempts;
    if (index >= attempts.size())
      fail(Status::invalid_argument, "attempt index {} is out of range: {} has {} attempts", index, name,
           attempts.size());
    result.ok = attempts[index].ok;
    result.path = attempts[index].path.c_str();
    result.outcome = attempts[index].outcome.c_str();
    result.advice = attempts[index].advice.c_str();
  });
}

gpushim_status gpushim_device_select(const char* selector, gpushim_device** device) {
  return guarded_create(device, [&]() -> Device& { return Selector::or_default(text_or_empty(selector)).best(); });
}

gpushim_status gpushim_device_list(const char* selector, uint32_t flags, gpushim_device** devices, uint32_t capacity,
                                   uint32_t* count) {
  return guarded([&] {
    *required(count, "count") = 0;
    check_flags(flags, GPUSHIM_LIST_EACH_CARD_ONCE, "flags");
    const auto slots = span_of(devices, capacity, "devices");
    std::vector<Device*> found;
    Selector(text_or_empty(selector)).find([&](Device& device) {
      const bool listed = std::any_of(found.begin(), found.end(),
                                      [&](const Device* other) { return other->info.uuid == device.info.uuid; });
      if (!listed || (flags & GPUSHIM_LIST_EACH_CARD_ONCE) == 0) found.push_back(&device);
      return false;
    });
    for (size_t index = 0; index < std::min(found.size(), slots.size()); ++index) {
      found[index]->retain();
      slots[index] = handle_of<gpushim_device>(*found[index]);
    }
    *count = uint32_t(found.size());
  });
}

gpushim_status gpushim_property_get(void* object, const char* name, gpushim_value* value) {
  return guarded([&] {
    gpushim_value& result = output(value, "value");
    backend::Value changing;
    const backend::Value& found = property(any_object(object), required(name, "name"), changing);
    if (const auto* text = std::get_if<std::string>(&found)) {
      result.kind = GPUSHIM_VALUE_TEXT;
      result.text = text->c_str();
    } else if (const auto* list = std::get_if<std::vector<int64_t>>(&found)) {
      result.kind = GPUSHIM_VALUE_LIST;
      result.count = list->size();
      std::copy(list->begin(), list->end(), result.integers);
    } else {
      const bool* flag = std::get_if<bool>(&found);
      result.kind = flag != nullptr ? GPUSHIM_VALUE_BOOLEAN : GPUSHIM_VALUE_INTEGER;
      result.count = 1;
      result.integers[0] = flag != nullptr ? *flag : std::get<int64_t>(found);
    }
  });
}

gpushim_status gpushim_property_name(void* object, uint32_t index, const char** name) {
  return guarded([&] { *required(name, "name") = property_name(any_object(object), index); });
}
