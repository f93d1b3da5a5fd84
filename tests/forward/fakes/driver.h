/* What the fake driver tells the fake CUPTI. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  const char* kernel; /* null for a copy to the device */
  uint64_t nanoseconds;
  size_t bytes;
  int is_pinned;
  unsigned stream;
} FakeWork;

typedef void (*FakeObserver)(const FakeWork* work);
