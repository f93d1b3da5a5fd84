// The trace in Chrome's JSON array format, whose readers do not need the closing bracket.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "support/process.hpp"
#include "support/text.hpp"
#include "support/trace/sink.hpp"

namespace shim::trace {
namespace {

constexpr uint64_t kFirstQueueTrack = 1'000'000'000;
constexpr size_t kLongestText = 8192;
constexpr uint64_t kLongestDelay = 10'000'000;  // of a write, as long as events keep coming

// Of the UTF-8 character that the text starts with, or 0 if it starts with none.
size_t character_length(std::string_view text) {
  const int lead = text[0] & 0xFF, second = text.size() > 1 ? text[1] & 0xFF : 0;
  const size_t length = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const int least = lead == 0xE0   ? 0xA0
                    : lead == 0xF0 ? 0x90
                                   : 0x80,
            most = lead == 0xED   ? 0x9F
                   : lead == 0xF4 ? 0x8F
                                  : 0xBF;
  if (length == 0 || text.size() < length || second < least || second > most) return 0;
  return std::all_of(&text[1], &text[0] + length, [](char byte) { return (byte & 0xC0) == 0x80; }) ? length : 0;
}

// Of the start of the text that needs no escape. It looks at eight bytes at once: taking N from each sets the high bit
// of the first that is below N.
size_t plain_length(std::string_view text) {
  constexpr uint64_t kEach = 0x0101010101010101;
  size_t length = 0;
  for (uint64_t word = 0; length + sizeof word <= text.size(); length += sizeof word) {
    std::memcpy(&word, &text[length], sizeof word);
    const uint64_t odd = word | (word - kEach * ' ') | ((word ^ kEach * '"') - kEach) | ((word ^ kEach * '\\') - kEach);
    if ((odd & kEach * 0x80) != 0) return length + size_t(std::countr_zero(odd & kEach * 0x80) / 8);
  }
  while (length < text.size() && int8_t(text[length]) >= ' ' && text[length] != '"' && text[length] != '\\') ++length;
  return length;
}

class Json final : public Sink {
 public:
  explicit Json(Output output) : output_(std::move(output)), ending_(sprint(",\"pid\":{}}}", process_id())) {
    output_.write("[{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"gpushim\"}" + ending_);
  }

  void take(const Event& event) override {
    const bool work = event.kind == Kind::work;
    const uint64_t track = event.track + (work ? kFirstQueueTrack : 0);
    // Forgetting a track only has it named again.
    if (std::exchange(named_[(2 * event.track + uint64_t(work)) % named_.size()], track) != track) {
      put(",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"tid\":"), put_number(track), put(",\"args\":{\"name\":\"");
      put_text(work ? sprint("{} queue {}", event.device, event.track) : sprint("thread {}", event.track));
      put("\"}"), put(ending_);
    }
    put(event.kind == Kind::note ? ",\n{\"ph\":\"i\",\"name\":\"" : ",\n{\"ph\":\"X\",\"name\":\""),
        put_text(event.name);
    put("\",\"cat\":\""), put(event.source), put("\",\"tid\":"), put_number(track);
    put(",\"ts\":"), put_time(event.start), put(",\"dur\":"), put_time(event.duration);
    if (work) {
      put(",\"args\":{\"bytes\":"), put_number(event.bytes), put("}");
    } else if (event.kind == Kind::call) {
      put(",\"args\":{\"arguments\":\""), put_text(event.arguments), put("\",\"result\":\""), put_text(event.result),
          put("\"}");
    }
    put(ending_);
    whole_.store(size_t(end_ - buffer_.data()), std::memory_order_release);
    const uint64_t time = event.start + event.duration;
    if (whole_ > kBatch || time > written_at_ + kLongestDelay) {
      flush();
      written_at_ = std::max(written_at_, time);
    }
  }

  void finish() override {
    flush();
    output_.write("]\n");
  }

  void crashed(std::string_view line) override {
    output_.write({buffer_.data(), whole_.exchange(0)});
    if (line.empty()) return;
    std::array<char, 24> time{};
    const char* end = std::to_chars(time.begin(), time.end(), now() / 1000).ptr;
    for (const std::string_view part :
         {std::string_view(",\n{\"ph\":\"i\",\"s\":\"p\",\"tid\":0,\"name\":\""), line.substr(0, line.size() - 1),
          std::string_view("\",\"ts\":"), std::string_view(time.data(), end), std::string_view(ending_)}) {
      output_.write(part);
    }
  }

 private:
  void flush() {
    output_.write({buffer_.data(), whole_.exchange(0)});
    end_ = buffer_.data();
  }

  [[gnu::always_inline]] void put(std::string_view text) {
    end_ = static_cast<char*>(std::memcpy(end_, text.data(), text.size())) + text.size();
  }
  void put_number(uint64_t number) { end_ = std::to_chars(end_, end_ + 20, number).ptr; }

  // In microseconds, to the nanosecond.
  void put_time(uint64_t nanoseconds) {
    put_number(nanoseconds / 1000);
    char* point = end_;
    put_number(1000 + nanoseconds % 1000);
    *point = '.';
  }

  void put_text(std::string_view text) {
    text = text.substr(0, kLongestText);
    while (!text.empty()) {
      const size_t plain = plain_length(text);
      put(text.substr(0, plain));
      text.remove_prefix(plain);
      if (text.empty()) return;
      const size_t length = character_length(text);
      if (length != 0) {
        put(text.substr(0, length));
      } else if (text[0] == '"' || text[0] == '\\') {
        put("\\"), put(text.substr(0, 1));
      } else {
        put((text[0] & 0x80) != 0 ? "\\ufffd" : sprint("\\u{:04x}", int(text[0])));
      }
      text.remove_prefix(std::max<size_t>(length, 1));
    }
  }

  static constexpr size_t kBatch = 1 << 16;

  Output output_;
  const std::string ending_;
  std::array<char, kBatch + 4 * 6 * kLongestText + 1024> buffer_;  // an event has up to four texts
  char* end_ = buffer_.data();
  std::atomic<size_t> whole_{0};  // the bytes of whole events
  uint64_t written_at_ = 0;
  std::array<uint64_t, 1024> named_{};
};

}  // namespace

std::unique_ptr<Sink> json_to(Output output) { return std::make_unique<Json>(std::move(output)); }

}  // namespace shim::trace
