// Programs to be traced, on the default device. From the repository's root: traced SCENE [WORD]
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

// Two threads, each with a queue, and a long launch between two short ones. Prints how long one waited for that.
void work(const std::string& range_name) {
  const gpushim::Kernel spin = kernel_named("spin");
  const auto each = [&](double& seconds) {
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
  std::thread other(each, std::ref(seconds[1]));
  each(seconds[0]);
  other.join();
  std::cout << std::max(seconds[0], seconds[1]) << '\n';
}

void leak(const std::string& /*unused*/) {
  const auto device = gpushim::device();
  static gpushim_buffer* kept = nullptr;
  gpushim::check(gpushim_buffer_create(device.get(), 1000, 0, &kept));
  for (const uint64_t size : {50'000, 70'000}) device.allocate<char>(size);
}

// Releases all that it makes, and ends with no wait.
void tidy(const std::string& /*unused*/) {
  const gpushim::Kernel spin = kernel_named("spin");
  const auto state = spin.device().upload<uint32_t>({1, 2}), pinned = spin.device().pinned<uint32_t>(2);
  spin.launch({1}, state, 1U);
  spin.launch({1}, state.view(1, 1), 20'000'000U);  // on OpenCL, an unaligned view takes a second program
  pinned.copy_from(state);
}

void keep_event(const std::string& /*unused*/) {
  static gpushim_event* kept = nullptr;
  gpushim::check(gpushim_event_record(gpushim::device().queue().get(), &kept));
  tidy("");
}

void threads(const std::string& /*unused*/) {
  std::vector<std::jthread> all(8);
  for (auto& thread : all) {
    thread = std::jthread([] {
      for (int round = 0; round < 200; ++round) gpushim::device().allocate<char>(8);
    });
  }
}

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
  _exit(0);  // what was switched off must be whole already
}

// A driver is given memory that it cannot read.
void crash(const std::string& handler) {
  if (handler == "handled") std::signal(SIGSEGV, [](int) { _exit(77); });
  const auto buffer = gpushim::device().allocate<char>(1 << 20);  // too large to be copied aside first
  buffer.write(0, reinterpret_cast<const void*>(16), buffer.size());
}

void mark(const char* name) { const gpushim::TraceRange range(name); }

void child(const std::string& /*unused*/) {
  mark("before");
  if (fork() == 0) {
    mark("child");
    return;
  }
  wait(nullptr);
  mark("parent");
}

// Forks while another thread is tracing as fast as it can.
void children(const std::string& /*unused*/) {
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) mark("busy");
  });
  for (int round = 0; round < 40; ++round) {
    if (fork() == 0) {
      alarm(10);
      mark("child");
      _exit(0);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) throw std::runtime_error("a child hung");
  }
}

void flood(const std::string& ending) {
  for (int round = 0; round < 50'000; ++round) mark(std::to_string(round).c_str());
  if (ending == "abort") std::abort();
}

void late(const std::string& /*unused*/) {
  std::atexit([] { mark("late"); });
  mark("early");
}

void lasting(const std::string& name) {
  static const gpushim::TraceRange range(name);
  mark("inner");
}

void poke(const std::string& index) {
  const gpushim::Kernel kernel = kernel_named("poke");
  const auto values = kernel.device().allocate<float>(3);
  try {
    kernel.launch({1}, values, int64_t{std::stoll(index)});
  } catch (const gpushim::Error& error) {
    std::cout << error.what() << '\n';
  }
  kernel.launch({1}, values, int64_t{0});
  for (const float value : values.download()) std::cout << (std::isnan(value) ? "nan " : "number ");
}

// Launches each kernel of overruns.cl beyond and before its buffers, and prints the overruns that were not reported.
void overruns(const std::string& /*unused*/) {
  constexpr uint64_t kStart = 100, kElements = 8;
  const std::map<std::string, uint64_t> sizes{{"char", 1},  {"ushort", 2}, {"half", 2},  {"int", 4},
                                              {"float", 4}, {"ulong", 8},  {"double", 8}};
  const auto program = gpushim::load_file("tests/tracing/overruns.cl");
  int reported = 0;
  for (const auto& signature : program.signatures()) {
    const std::string name = signature.name, work = name.substr(0, name.find('_'));
    const uint64_t size = sizes.at(name.substr(work.size() + 1));
    const gpushim::Buffer first = program.device().allocate<char>(kElements * size);
    const gpushim::Buffer second = program.device().allocate<char>(kElements * size);
    // An extreme leaves the guard as it is half of the time, so it needs a few elements to show.
    const bool is_extreme = work == "larger" || work == "smaller";
    const uint64_t beyond = is_extreme ? 4 / size + 1 + size / 8 : 1, before = is_extreme ? 16 / size : 1;
    const auto overrun = [&](const char* how, const gpushim::Buffer& out, const gpushim::Buffer& in) {
      for (const auto& [start, count] : {std::pair{kStart + kElements, beyond}, {kStart - before, before}}) {
        try {
          program.kernel(name).launch(gpushim::Range{count}.local({1}).offset({start}), out, in);
          std::cout << "missed " << name << ' ' << how << " at " << start << '\n';
        } catch (const gpushim::Error& error) {
          if (std::string(error.what()).find("was written outside its memory") == std::string::npos) throw;
          ++reported;
        }
      }
    };
    overrun("forwards", first, second);
    overrun("backwards", second, first);
    if (!is_extreme && work != "copy") overrun("in place", first, first);  // those store what was there
  }
  std::cout << reported << " reported\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const std::string&)> scenes{
      {"work", work},   {"leak", leak}, {"threads", threads},       {"listen", listen},     {"crash", crash},
      {"child", child}, {"poke", poke}, {"lasting", lasting},       {"children", children}, {"flood", flood},
      {"late", late},   {"tidy", tidy}, {"keep_event", keep_event}, {"overruns", overruns}};
  if (const char* name = std::getenv("TRACED_LOCALE")) std::locale::global(std::locale(name));
  scenes.at(argc > 1 ? argv[1] : "")(argc > 2 ? argv[2] : "");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
