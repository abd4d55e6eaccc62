#include <hotjit/build_info.h>
#include <hotjit/error.h>

#include "cache/files.h"
#include "src/jit/lazy/eager_twin.h"
#include "src/jit/request/flags/targets.h"
#include "src/support/text.h"

namespace hotjit {

std::string BuildInfo::device_code(const std::string& arch, size_t source) const {
  if (const std::optional<BuildInfo> twin =
          is_lazy ? BuildEagerTwin(cache::ReadFile(path)) : std::nullopt)
    return twin->device_code(arch, source);
  std::string wanted = Join(NormalizeTargets({arch}), " ");
  // `arch=compute_100f,code=sm_100` makes code for the family.
  if (std::ranges::count(device_images, wanted, &DeviceImage::arch) == 0) wanted += 'f';
  std::vector<std::string> present;
  size_t seen = 0;
  for (const DeviceImage& image : device_images) {
    if (image.arch == wanted && seen++ == source) {
      return cache::ReadFile(path).substr(image.offset, image.size);
    }
    present.push_back(image.arch);
  }
  throw Error(Error::Kind::kValue, "the module has no device code for " + arch +
                                       (source == 0 ? "" : " in source " + std::to_string(source)) +
                                       "; it has " +
                                       (present.empty() ? "none" : Join(present, ", ")));
}

}  // namespace hotjit
