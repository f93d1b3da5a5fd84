// Writes the trace in Chrome's JSON array format. Each event is on a line of its own, and carries its process's id, so
// the events of several processes can follow one another in any order.
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "support/text.hpp"
#include "support/trace/sink.hpp"
#include "support/trace/sinks/batch_writer.hpp"

namespace shim::trace {
namespace {

// The format has only threads, so a queue is shown as a thread whose id is beyond those of the real ones.
constexpr uint64_t kFirstQueueTrack = 1'000'000'000;

// Longer texts are truncated.
constexpr size_t kMaxJsonText = 8192;
static_assert(5 * 6 * kMaxJsonText + 1024 <= BatchWriter::kMaxEventSize,
              "an event has up to five texts, and escaping turns a byte into at most six");

// Writes the character that `text` starts with, which is not printable ASCII. Returns the bytes that it took.
[[gnu::always_inline]] inline size_t put_unusual_character(BufferWriter& writer, std::string_view text) {
  const size_t length = utf8_character_length(text);
  if (length != 0) {
    writer.put(text.substr(0, length));
    return length;
  }
  const bool is_invalid_utf8 = (text[0] & 0x80) != 0;
  writer.put(is_invalid_utf8 ? "\\ufffd" : format("\\u{:04x}", int(text[0])));
  return 1;
}

// Writes the contents of a JSON string.
BufferWriter put_escaped(BufferWriter writer, std::string_view text) {
  text = text.substr(0, kMaxJsonText);
  while (!text.empty()) {
    const char byte = text[0];
    size_t length = 1;
    if (byte == '"' || byte == '\\') writer.put_char('\\');
    if (int8_t(byte) >= ' ') {
      writer.put_char(byte);
    } else {
      length = put_unusual_character(writer, text);
    }
    text.remove_prefix(length);
  }
  return writer;
}

// Writes the event's name, arguments, result or kernel.
[[gnu::always_inline]] inline void put_event_text(BufferWriter& writer, const Event& event, std::string_view text) {
  if (event.needs_no_escaping) {
    writer.put(text);
  } else {
    writer = put_escaped(writer, text);
  }
}

// Writes microseconds with three decimals.
[[gnu::always_inline]] inline void put_time(BufferWriter& writer, uint64_t nanoseconds) {
  const auto fraction = uint32_t(nanoseconds % 1000);
  writer.put_decimal(nanoseconds / 1000);
  writer.put_char('.');
  writer.put_decimal(fraction / 100);
  writer.put_decimal(fraction / 10 % 10);
  writer.put_decimal(fraction % 10);
}

// Writes the "args" object, for the kinds of event that have one.
[[gnu::always_inline]] inline void put_args(BufferWriter& writer, const Event& event) {
  if (event.kind == Kind::work) {
    writer.put(R"(,"args":{"bytes":)");
    writer.put_decimal(event.bytes);
    if (event.host_memory != HostMemory::none) {
      writer.put(R"(,"host_memory":")");
      writer.put(name_of(event.host_memory));
      writer.put_char('"');
    }
    if (event.is_timed_by_events) writer.put(R"(,"timed_by":"events")");
    writer.put("}");
  } else if (event.kind == Kind::call) {
    writer.put(R"(,"args":{"arguments":")");
    put_event_text(writer, event, event.arguments);
    writer.put(R"(","result":")");
    put_event_text(writer, event, event.result);
    if (!event.kernel.empty()) {
      writer.put(R"(","kernel":")");
      put_event_text(writer, event, event.kernel);
    }
    writer.put(R"("})");
  }
}

std::string track_title(const Event& event) {
  if (event.kind != Kind::work) return format("thread {}", event.track);
  if (event.track_name.empty()) return format("{} queue {}", event.device, event.track);
  return format("{} {}", event.device, event.track_name);
}

class JsonSink final : public Sink {
 public:
  JsonSink(Output output, const Process& process, bool may_buffer)
      : output_(std::move(output), may_buffer), event_ending_(format(R"(,"pid":{}}})", process.id)) {
    BufferWriter writer = output_.begin_event();
    writer.put(",\n");
    writer.put(R"({"ph":"M","name":"process_name","args":{"name":")");
    writer = put_escaped(writer, process.title());
    writer.put(process.rank ? format(R"(","rank":{}}})", *process.rank) : R"("})");
    writer.put(event_ending_);
    output_.end_event(writer, now());
  }

  [[gnu::hot]] void on_event(const Event& event) override {
    const bool is_work = event.kind == Kind::work;
    const uint64_t track = event.track + (is_work ? kFirstQueueTrack : 0);
    BufferWriter writer = output_.begin_event();

    uint64_t& named_track = named_tracks_[(2 * event.track + uint64_t(is_work)) % named_tracks_.size()];
    if (named_track != track) {
      named_track = track;
      writer = put_track_name(writer, event, track);
    }

    writer.put(",\n{\"ph\":\"");
    writer.put_char(event.kind == Kind::note ? 'i' : 'X');  // the format's letters for an instant and for a span
    writer.put(R"(","name":")");
    put_event_text(writer, event, event.name);
    writer.put(R"(","cat":")");
    writer.put(event.source);
    writer.put(R"(","tid":)");
    writer.put_decimal(track);
    writer.put(R"(,"ts":)");
    put_time(writer, event.start);
    writer.put(R"(,"dur":)");
    put_time(writer, event.duration);
    put_args(writer, event);
    writer.put(event_ending_);
    // A device's clock may be a little ahead of ours.
    output_.end_event(writer, is_work ? 0 : event.start + event.duration);
  }

  Needs needs() const override { return {.device_times = true, .arguments = true}; }
  void flush() override { output_.flush_any(); }
  void finish() override { output_.finish(); }

  void on_crash(std::string_view report) override {
    output_.write_now("");
    if (report.empty()) return;
    report.remove_suffix(1);  // the line break
    // The report becomes an instant event of the whole process.
    std::array<char, 512> text;
    BufferWriter writer{text.data()};
    writer.put(",\n");
    writer.put(R"({"ph":"i","s":"p","tid":0,"name":")");
    writer.put(report.substr(0, text.size() / 2));
    writer.put(R"(","ts":)");
    put_time(writer, now());
    writer.put(event_ending_);
    output_.write_now({text.data(), writer.cursor});
  }

 private:
  // Writes the metadata event that gives a thread's or a queue's track its title.
  BufferWriter put_track_name(BufferWriter writer, const Event& event, uint64_t track) const {
    const std::string name = track_title(event);
    writer.put(format(",\n{{\"ph\":\"M\",\"name\":\"thread_name\",\"tid\":{},\"args\":{{\"name\":\"", track));
    writer = put_escaped(writer, name);
    writer.put(R"("})");
    writer.put(event_ending_);
    return writer;
  }

  BatchWriter output_;
  const std::string event_ending_;
  // A direct-mapped cache of the tracks that have been named. A track that is evicted is simply named again.
  std::array<uint64_t, 1024> named_tracks_{};
};

}  // namespace

bool is_plain_text(std::string_view text) {
  const auto is_plain = [](char byte) { return int8_t(byte) >= ' ' && byte != '"' && byte != '\\'; };
  return text.size() <= kMaxJsonText && std::all_of(text.begin(), text.end(), is_plain);
}

Framing json_framing(const Process& process) {
  return {format(R"([{{"ph":"M","name":"run","args":{{"id":"{}"}},"pid":{}}})", process.run_id, process.id), ",\n",
          "]\n"};
}

std::unique_ptr<Sink> make_json_sink(Output output, const Process& process, bool may_buffer) {
  return std::make_unique<JsonSink>(std::move(output), process, may_buffer);
}

}  // namespace shim::trace
