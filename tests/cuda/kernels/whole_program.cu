// A file for nvcc, with host code of many kinds around its kernels. It relies on nvcc's implicit includes.
#include <sys/time.h>
#include <torch/extension.h>

#include <iostream>
#include <string>
#include <vector>

#define INLINE __device__ __forceinline__
#define KERNEL(name) extern "C" __global__ void name
#define CHECK(call) \
  if ((call) != cudaSuccess) exit(1)

class Failure : public std::runtime_error {
 public:
  Failure(const std::string& text) : std::runtime_error(text) {}
};
static std::vector<std::string> messages = {"a", "b"};
const int kOffset = 3;
int limit = atoi("4") * kOffset;
enum { kFirst = 1, kSecond };
typedef struct {
  float scale;
} Settings;

#define ALIGNED(bytes) __align__(bytes)
template <bool is_wide>
struct Choice {
  static constexpr int value = 10;
};
template <>
struct ALIGNED(8) Choice<true> {
  static constexpr int value = 100;
};
template <class T>
struct Weight : Choice<(sizeof(T) > 2)> {};
constexpr int twice(int x) { return 2 * x; }
enum Side { kLeft, kRight };
constexpr Side operator-(Side side) { return Side(1 - side); }
static_assert(-kRight == kLeft, "an operator was lost");

Timer::Timer() : start{0}, names{"a"} {
  std::vector<float> many(10'000);
  puts(R"(an open brace {
)");
}

namespace detail {
INLINE float shifted(float x) { return x + kOffset; }
void report(const std::vector<float>& values);
}  // namespace detail

__constant__ float table[2] = {1000, 2000};

KERNEL(apply)(Settings settings, float* values) {
  static_assert(Weight<float>::value == 100, "a specialization was lost");
  const uint item = threadIdx.x;
  values[item] = detail::shifted(values[item]) * settings.scale + Weight<float>::value + twice(kSecond) + table[1] +
                 fminf(INFINITY, 0);
}

template <class T>
void launch(T* values, torch::Tensor unused) {
  apply<<<1, 2>>>({2}, values);
  CHECK(cudaDeviceSynchronize());
}
template void launch<float>(float*, torch::Tensor);

std::ostream& operator<<(std::ostream& stream, const Settings& settings) { return stream << settings.scale; }

int main() {
#ifdef VERBOSE
  std::cout << "}" << std::endl;
#endif
  return 0;
}
