// Choosing and listing devices.
#include <cctype>
#include <set>

#include "checks.hpp"
#include "device_under_test.hpp"

namespace conformance {
namespace {

using Devices = std::vector<gpushim::Device>;

std::string text(const gpushim::Device& of, const std::string& name) { return of.property<std::string>(name); }

std::string ids(const Devices& devices) {
  std::string joined;
  for (const auto& one : devices) joined += one.id() + " ";
  return joined;
}

std::string ids_where(const std::function<bool(const gpushim::Device&)>& holds) {
  auto devices = gpushim::devices();
  std::erase_if(devices, std::not_fn(holds));
  return ids(devices);
}

std::string to_upper(std::string word) {
  for (char& letter : word) letter = char(std::toupper(uint8_t(letter)));
  return word;
}

TEST_SUITE("portable") {
  TEST_CASE("each term of a selector lists the devices that it holds for") {
    const auto same = [](const std::string& name) {
      return ids_where([&](const auto& one) { return text(one, name) == text(device(), name); });
    };
    const auto listed = [](const std::string& selector) { return ids(gpushim::devices(selector)); };
    CHECK(listed(device().id()) == same("id"));
    CHECK(listed(device().backend()) == same("backend"));
    CHECK(listed(text(device(), "type")) == same("type"));
    CHECK(listed("uuid=" + to_upper(text(device(), "uuid"))) == same("uuid"));
    for (const char* feature : {"fp64", "fp16", "images", "subgroups"}) {
      CHECK(listed(feature) == ids_where([&](const gpushim::Device& one) { return one.property<bool>(feature); }));
    }
    const auto part = device().name().substr(1, 3);
    CHECK(listed("name=" + to_upper(part)) ==
          ids_where([&](const auto& one) { return to_upper(one.name()).find(to_upper(part)) != std::string::npos; }));
    CHECK(gpushim::device(device().backend() + ",uuid=" + text(device(), "uuid").substr(0, 13)) == device());
  }

  TEST_CASE("terms must all hold and alternatives come in order of preference") {
    const auto id = device().id();
    CHECK(gpushim::device("  " + to_upper(id) + " , " + to_upper(text(device(), "type")) + " ") == device());
    CHECK(gpushim::device("name=no such device | " + id) == device());
    CHECK(ids(gpushim::devices(id + "|" + id)) == id + " ");
    CHECK(gpushim::devices(id + ",gpu,cpu").empty());
    for (const auto& other : gpushim::devices()) {
      CHECK(gpushim::device(id + "|" + other.id()) == device());
      CHECK(gpushim::device(other.id() + "|" + id) == other);
    }
  }

  TEST_CASE("a selector that is malformed or fits nothing is refused with what there is") {
    CHECK_REFUSED(gpushim::device("name=no such device"), GPUSHIM_NO_DEVICE, device().id(), device().name());
    CHECK_REFUSED(gpushim::device(device().backend() + ":99"), GPUSHIM_NO_DEVICE, device().id());
    CHECK_REFUSED(gpushim::device("gpu,fastest"), GPUSHIM_INVALID_ARGUMENT, "fastest");
    for (const std::string selector : {"cuda:", "opencl:x", "opencl:-1", "gpu,,cpu", "|", "colour=red"}) {
      CAPTURE(selector);
      CHECK_REFUSED(gpushim::device(selector), GPUSHIM_INVALID_ARGUMENT);
      CHECK_REFUSED(gpushim::devices(selector), GPUSHIM_INVALID_ARGUMENT);
    }
  }

  TEST_CASE("devices are listed best first and no further than the capacity") {
    const auto all = gpushim::devices();
    CHECK(gpushim::device() == all.front());
    const auto rank = [](const gpushim::Device& one) {
      return std::pair(text(one, "type") == "cpu", one.backend() != "cuda");
    };
    CHECK(std::is_sorted(all.begin(), all.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); }));

    gpushim_device* slots[2] = {};
    uint32_t count = 0;
    gpushim::check(gpushim_device_list(nullptr, 0, slots, 1, &count));
    CHECK(count == all.size());
    CHECK(gpushim::Device(slots[0]) == all.front());
    CHECK(slots[1] == nullptr);
  }

  TEST_CASE("a listing can give each card once under its best backend") {
    std::set<std::string> cards, listings;
    for (const auto& one : gpushim::devices()) CHECK(listings.insert(one.backend() + text(one, "uuid")).second);
    CHECK(ids(gpushim::devices("", GPUSHIM_LIST_EACH_CARD_ONCE)) ==
          ids_where([&](const auto& one) { return cards.insert(text(one, "uuid")).second; }));
  }
}

TEST_SUITE("cuda") {
  TEST_CASE("a card under CUDA and OpenCL is known to be one") {
    if (gpushim::devices("opencl,name=" + device().name()).empty())
      return harness::skip("OpenCL does not list the card");
    const auto selector = "uuid=" + text(device(), "uuid");
    const auto both = gpushim::devices(selector);
    REQUIRE(both.size() == 2);
    CHECK(both[0] == device());
    CHECK(both[1].backend() == "opencl");
    CHECK(both[1].property<int64_t>("total_cores") == device().property<int64_t>("total_cores"));
    CHECK(ids(gpushim::devices(selector, GPUSHIM_LIST_EACH_CARD_ONCE)) == ids({device()}));
  }
}

}  // namespace
}  // namespace conformance
