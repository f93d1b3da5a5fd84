// Scenarios for the tracing tests, on the default device. Run it from the repository's root: traced SCENARIO [ARGUMENT]
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <gpushim.hpp>
#include <iostream>
#include <locale>
#include <map>
#include <thread>

namespace {

gpushim::Kernel kernel_named(const char* name) { return gpushim::load_file("tests/tracing/work.cl").kernel(name); }

// Two threads each use their own queue, for a long launch between two short ones. It prints the longer of their waits
// for the long launch, in seconds.
void two_queues(const std::string& range_name) {
  const gpushim::Kernel spin = kernel_named("spin");
  const auto use_a_queue = [&](double& seconds) {
    const gpushim::TraceRange range(range_name);
    const auto queue = spin.device().new_queue();
    const auto state = spin.device().allocate<uint32_t>(256);
    state.upload(std::vector<uint32_t>(256), queue);
    spin.launch_on(queue, {1}, state, 1U);
    queue.wait();
    const auto start = std::chrono::steady_clock::now();
    spin.launch_on(queue, {1}, state, 10'000'000U);
    queue.wait();
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    spin.launch_on(queue, {1}, state, 1U);
    state.download(queue);
  };
  std::array<double, 2> seconds{};
  std::thread other(use_a_queue, std::ref(seconds[1]));
  use_a_queue(seconds[0]);
  other.join();
  std::cout << std::max(seconds[0], seconds[1]) << '\n';
}

void leak_buffer(const std::string& /*unused*/) {
  const auto device = gpushim::device();
  static gpushim_buffer* kept = nullptr;
  gpushim::check(gpushim_buffer_create(device.get(), 1000, 0, &kept));
  for (const uint64_t size : {50'000, 70'000}) device.allocate<char>(size);
}

// Releases everything that it creates, and exits without waiting for the device.
void release_all(const std::string& /*unused*/) {
  const gpushim::Kernel spin = kernel_named("spin");
  const auto state = spin.device().upload<uint32_t>({1, 2}), pinned = spin.device().pinned<uint32_t>(2);
  spin.launch({1}, state, 1U);
  spin.launch({1}, state.view(1, 1), 20'000'000U);  // on OpenCL, an unaligned view takes a second program
  pinned.copy_from(state);
}

void leak_event(const std::string& /*unused*/) {
  static gpushim_event* kept = nullptr;
  gpushim::check(gpushim_event_record(gpushim::device().queue().get(), &kept));
  release_all("");
}

void allocate_on_threads(const std::string& /*unused*/) {
  std::vector<std::jthread> all(8);
  for (auto& thread : all) {
    thread = std::jthread([] {
      for (int round = 0; round < 200; ++round) gpushim::device().allocate<char>(8);
    });
  }
}

// Turns a listener and a trace file on and off. The size of each buffer shows which of them was on at the time.
void listen(const std::string& file) {
  const auto device = gpushim::device();
  const auto print = [](void* user, const gpushim_trace_event* event) {
    *static_cast<std::ostream*>(user) << event->kind << ' ' << event->bytes << ' ' << event->line << '\n';
  };
  device.allocate<char>(111);
  gpushim::check(gpushim_trace_begin("opened before"));
  gpushim::check(gpushim_trace_listen(print, &std::cout));
  device.allocate<char>(222).fill(1);
  gpushim::check(gpushim_trace_end());
  gpushim::set("trace", file);
  device.allocate<char>(333);
  gpushim::set("trace", "off");
  gpushim::check(gpushim_trace_listen(nullptr, nullptr));
  device.allocate<char>(444);
  std::cout << gpushim_status_name(gpushim_trace_end()) << std::endl;
  _exit(0);  // skips the exit handlers, because a trace that was turned off must already be complete
}

// Crashes inside the driver, by giving it an address that it cannot read.
void crash(const std::string& handler) {
  if (handler == "handled") std::signal(SIGSEGV, [](int) { _exit(77); });
  const auto buffer =
      gpushim::device().allocate<char>(1 << 20);  // large enough that gpushim passes it on without a copy
  buffer.write(0, reinterpret_cast<const void*>(16), buffer.size());
}

void emit_range(const char* name) { const gpushim::TraceRange range(name); }

void fork_once(const std::string& ending) {
  emit_range("before");
  if (fork() == 0) {
    emit_range("child");
    if (ending != "suddenly") return;
    emit_range("last");
    _exit(0);
  }
  wait(nullptr);
  emit_range("parent");
}

// Forks while another thread is tracing as fast as it can.
void fork_while_tracing(const std::string& /*unused*/) {
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) emit_range("busy");
  });
  for (int round = 0; round < 40; ++round) {
    if (fork() == 0) {
      alarm(10);
      emit_range("child");
      _exit(0);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) throw std::runtime_error("a child hung");
  }
}

void flood(const std::string& ending) {
  for (int round = 0; round < 50'000; ++round) emit_range(std::to_string(round).c_str());
  if (ending == "abort") std::abort();
}

void wait_for_signal(const std::string& /*unused*/) {
  emit_range("waiting");
  std::cout << "ready" << std::endl;
  while (true) pause();
}

void trace_at_exit(const std::string& /*unused*/) {
  std::atexit([] { emit_range("late"); });
  emit_range("early");
}

void static_range(const std::string& name) {
  static const gpushim::TraceRange range(name);
  emit_range("inner");
}

// Writes to one element of a buffer of three, and prints any error. Then it shows that the device still works.
void write_at(const std::string& index) {
  const gpushim::Kernel kernel = kernel_named("write_at");
  const auto values = kernel.device().allocate<float>(3);
  try {
    kernel.launch({1}, values, int64_t{std::stoll(index)});
  } catch (const gpushim::Error& error) {
    std::cout << error.what() << '\n';
  }
  kernel.launch({1}, values, int64_t{0});
  for (const float value : values.download()) std::cout << (std::isnan(value) ? "nan " : "number ");
}

// A launch of `count` work-items, of which the first has the global id `start`.
struct WorkItems {
  uint64_t start, count;
};

// Returns whether the launch was reported as an overrun. If not, it prints the launch.
bool is_reported(const gpushim::Kernel& kernel, const std::string& title, WorkItems items, const gpushim::Buffer& out,
                 const gpushim::Buffer& in) {
  try {
    kernel.launch(gpushim::Range{items.count}.local({1}).offset({items.start}), out, in);
  } catch (const gpushim::Error& error) {
    if (std::string(error.what()).find("was written outside its memory") == std::string::npos) throw;
    return true;
  }
  std::cout << "missed " << title << " at " << items.start << '\n';
  return false;
}

// Launches one kernel of overruns.cl past the end of its buffers and before their start. Its name is OPERATION_TYPE.
int count_reported_overruns(const gpushim::Program& program, const std::string& name) {
  constexpr uint64_t kStart = 100, kElements = 8;  // kStart is START in overruns.cl
  const std::map<std::string, uint64_t> sizes{{"char", 1},  {"ushort", 2}, {"half", 2},  {"int", 4},
                                              {"float", 4}, {"ulong", 8},  {"double", 8}};
  const std::string operation = name.substr(0, name.find('_'));
  const uint64_t size = sizes.at(name.substr(operation.size() + 1));
  const gpushim::Buffer first = program.device().allocate<char>(kElements * size);
  const gpushim::Buffer second = program.device().allocate<char>(kElements * size);
  // max and min leave an element of the guard region unchanged half of the time, so they need a few elements to show.
  const bool is_max_or_min = operation == "larger" || operation == "smaller";
  const uint64_t count_after = is_max_or_min ? 4 / size + 1 + size / 8 : 1;
  const uint64_t count_before = is_max_or_min ? 16 / size : 1;

  int reported = 0;
  const auto overrun_both_ends = [&](const char* how, const gpushim::Buffer& out, const gpushim::Buffer& in) {
    for (const WorkItems items : {WorkItems{kStart + kElements, count_after}, {kStart - count_before, count_before}})
      reported += int(is_reported(program.kernel(name), name + ' ' + how, items, out, in));
  };
  overrun_both_ends("forwards", first, second);
  overrun_both_ends("backwards", second, first);
  // In place, max, min and a copy store the value that was already there, which cannot be detected.
  if (!is_max_or_min && operation != "copy") overrun_both_ends("in place", first, first);
  return reported;
}

void overruns(const std::string& /*unused*/) {
  const auto program = gpushim::load_file("tests/tracing/overruns.cl");
  int reported = 0;
  for (const auto& signature : program.signatures()) reported += count_reported_overruns(program, signature.name);
  std::cout << reported << " reported\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const std::string&)> scenarios{
      {"two_queues", two_queues},
      {"allocate_on_threads", allocate_on_threads},
      {"fork_once", fork_once},
      {"fork_while_tracing", fork_while_tracing},
      {"trace_at_exit", trace_at_exit},
      {"static_range", static_range},
      {"release_all", release_all},
      {"leak_event", leak_event},
      {"leak_buffer", leak_buffer},
      {"listen", listen},
      {"crash", crash},
      {"flood", flood},
      {"wait_for_signal", wait_for_signal},
      {"write_at", write_at},
      {"overruns", overruns},
  };
  if (const char* name = std::getenv("TRACED_LOCALE")) std::locale::global(std::locale(name));
  scenarios.at(argc > 1 ? argv[1] : "")(argc > 2 ? argv[2] : "");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
