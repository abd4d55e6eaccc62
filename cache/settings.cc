#include "cache/settings.h"

#include <utility>

#include "src/support/environment.h"

namespace hotjit::cache {

uint64_t SizeLimit() { return SizeVariable("HOTJIT_CACHE_SIZE", uint64_t{10} << 30); }

std::string ConfiguredDirectory() {
  std::string directory = EnvironmentVariable("HOTJIT_CACHE_DIR");
  if (directory.empty()) {
    // The XDG specification says to ignore a relative path.
    const std::string base = EnvironmentVariable("XDG_CACHE_HOME");
    directory = (base.starts_with('/') ? base : HomeDirectory() + "/.cache") + "/hotjit";
  }
  return AbsoluteDirectory(std::move(directory));
}

}  // namespace hotjit::cache
