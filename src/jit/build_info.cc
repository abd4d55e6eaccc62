#include <hotjit/build_info.h>
#include <hotjit/error.h>

#include "cache/entry.h"
#include "cache/files.h"
#include "src/jit/client/protocol.h"
#include "src/jit/lazy/eager_twin.h"
#include "src/jit/request/flags/targets.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// A program may have filled in a BuildInfo itself.
std::shared_ptr<const cache::Entry> EntryOf(const BuildInfo& info) {
  if (info.entry) return info.entry;
  std::string bytes = cache::ReadFile(info.path);
  std::optional<cache::Manifest> manifest = cache::ParseManifest(bytes);
  if (!manifest) throw Error(Error::Kind::kValue, "'" + info.path + "' is no entry of a cache");
  return std::make_shared<cache::Entry>(cache::DecodeEntry(std::move(bytes), std::move(*manifest)));
}

std::optional<BuildInfo> EagerTwinOf(const BuildInfo& info) {
  return info.is_lazy ? BuildEagerTwin(cache::Encode(*EntryOf(info))) : std::nullopt;
}

const DeviceImage& FindImage(const BuildInfo& info, const std::string& arch, size_t source) {
  const std::vector<DeviceImage>& images = info.device_images;
  std::string wanted = Join(NormalizeTargets({arch}), " ");
  // `arch=compute_100f,code=sm_100` makes code for the family.
  if (std::ranges::count(images, wanted, &DeviceImage::arch) == 0) wanted += 'f';
  std::vector<std::string> present;
  size_t seen = 0;
  for (const DeviceImage& image : images) {
    if (image.arch == wanted && seen++ == source) return image;
    present.push_back(image.arch);
  }
  throw Error(Error::Kind::kValue, "the module has no device code for " + arch +
                                       (source == 0 ? "" : " in source " + std::to_string(source)) +
                                       "; it has " +
                                       (present.empty() ? "none" : Join(present, ", ")));
}

// A kernel runs from its `.entry` line to a brace, or for a declaration a semicolon, in column one.
std::string WithoutOtherKernels(std::string_view ptx, const std::string& symbol) {
  std::string kept;
  bool is_in_other = false;
  for (size_t begin = 0, end = 0; begin < ptx.size(); begin = end) {
    end = std::min(ptx.find('\n', begin), ptx.size() - 1) + 1;
    const std::string_view line = ptx.substr(begin, end - begin);
    if (line.starts_with('.') && line.find(".entry ") != std::string_view::npos)
      is_in_other = !HasWord(line, symbol);
    if (!is_in_other) kept += line;
    if (line.starts_with('}') || line.starts_with(';')) is_in_other = false;
  }
  return kept;
}

}  // namespace

std::string BuildInfo::device_code(const std::string& arch, size_t source) const {
  if (const std::optional<BuildInfo> twin = EagerTwinOf(*this))
    return twin->device_code(arch, source);
  const DeviceImage& image = FindImage(*this, arch, source);
  return EntryOf(*this)->payload.substr(image.offset, image.size);
}

std::vector<KernelInfo> BuildInfo::kernels_for(const std::string& arch) const {
  if (const std::optional<BuildInfo> twin = EagerTwinOf(*this)) return twin->kernels_for(arch);
  const std::string& target = FindImage(*this, arch, 0).arch;
  std::vector<KernelInfo> found;
  for (const std::vector<KernelInfo>* list : {&kernels_of_other_targets, &kernels})
    std::ranges::copy_if(*list, std::back_inserter(found),
                         [&](const KernelInfo& kernel) { return kernel.arch == target; });
  return found;
}

KernelInfo BuildInfo::compiled(const KernelInfo& kernel) const {
  const std::optional<BuildInfo> twin = kernel.arch.empty() ? EagerTwinOf(*this) : std::nullopt;
  for (const KernelInfo& whole : twin ? twin->kernels : std::vector<KernelInfo>()) {
    if (whole.name == kernel.name && whole.source == kernel.source) return whole;
  }
  return kernel;
}

std::string BuildInfo::ptx(const KernelInfo& kernel) const {
  if (const std::optional<BuildInfo> twin = EagerTwinOf(*this)) return twin->ptx(compiled(kernel));
  if (kernel.arch.starts_with("compute_")) {
    const std::string text = device_code(kernel.arch, kernel.source);
    return WithoutOtherKernels(text.substr(0, text.find('\0')), kernel.symbol);
  }
  for (const auto& [name, text] :
       Deserialize<std::vector<NamedText>>(EntryOf(*this)->attachments)) {
    if (name == NameOfPtx(kernel.source, kernel.arch))
      return WithoutOtherKernels(text, kernel.symbol);
  }
  return "";
}

}  // namespace hotjit
