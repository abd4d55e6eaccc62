// The variables that configure the cache. A bad value throws std::invalid_argument.
#ifndef HOTJIT_CACHE_SETTINGS_H_
#define HOTJIT_CACHE_SETTINGS_H_

#include <cstdint>
#include <string>

namespace hotjit::cache {

// HOTJIT_CACHE_SIZE.
uint64_t SizeLimit();
// HOTJIT_CACHE_DIR, else the user's cache folder, as an absolute path. Throws std::runtime_error
// if that needs a home folder and there is none.
std::string ConfiguredDirectory();

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_SETTINGS_H_
