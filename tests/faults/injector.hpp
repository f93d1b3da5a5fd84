// Has one call of the library's fail: to a fake driver, to operator new or to pthread_create.
//
//   FAULT_KIND    driver, allocation or thread
//   FAULT_SITES   a file that gets a line for each site, which is a call with the library's frames that led to it
//   FAULT_AT      the site, as that file names it, whose first call fails
#pragma once

namespace faults {

void arm();
void disarm();
bool has_injected();

}  // namespace faults
