#include "src/jit/request/flags/nvcc_targets.h"

#include <cctype>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/targets.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

constexpr std::string_view kBetweenTargets = ",[]\"";

bool Has(const std::vector<std::string>& targets, const std::string& target) {
  return std::ranges::count(targets, target) > 0;
}

// Empty for a spelling that stands for several, or for another vendor's.
std::string OneCudaTarget(const std::string& spelling) {
  if (!StartsWithAny(spelling, {"sm_", "compute_"})) return "";
  const std::vector<std::string> targets = NormalizeTargets({spelling});
  return targets.size() == 1 ? targets[0] : "";
}

bool CanBeMadeFrom(const std::string& arch, const std::string& code) {
  if (code.starts_with("compute_") || arch.ends_with('a')) return VirtualArchOf(code) == arch;
  const int from = NumberOfCudaTarget(arch);
  const int to = NumberOfCudaTarget(code);
  return from <= to && (!arch.ends_with('f') || from / 10 == to / 10);
}

void AddCodeFor(const std::string& arch_spelling, const std::string& code_spelling,
                std::vector<std::string>& targets, Request& request) {
  std::string arch = OneCudaTarget(arch_spelling);
  std::string code = OneCudaTarget(code_spelling);
  if (arch.empty() || code.empty()) return targets.push_back(code_spelling);
  arch = VirtualArchOf(arch);
  if (!CanBeMadeFrom(arch, code)) {
    RefuseFlag("arch=" + arch_spelling + ",code=" + code_spelling,
               "that code cannot be made from that arch");
  }
  // Code from a family's virtual architecture, such as compute_100f, is for that family too:
  // sm_100f.
  if (arch.ends_with('f') && std::isdigit(code.back()) != 0) code += 'f';
  if (Has(targets, code)) return;
  if (VirtualArchOf(code) != arch) request.virtual_archs[code] = arch;
  targets.push_back(code);
}

// A real architecture alone stands for its machine code and its PTX. One with a suffix also brings
// the PTX without it, which later GPUs can run.
void AddShorthand(const std::string& spelling, std::vector<std::string>& targets,
                  Request& request) {
  targets.push_back(spelling);
  const std::string code = OneCudaTarget(spelling);
  if (!code.starts_with("sm_")) return;
  targets.push_back(VirtualArchOf(code));
  const std::string generic = "compute_" + std::to_string(NumberOfCudaTarget(code));
  if (Has(targets, generic)) return;
  targets.push_back(generic);
  request.optional_targets.push_back(generic);
}

}  // namespace

std::string NvccTargets::AsCubin(const std::string& target) {
  if (!target.starts_with("lto_")) return target;
  names_lto_ir_ = true;
  return "sm" + target.substr(target.find('_'));
}

void NvccTargets::AddCode(const std::string& value) {
  for (const std::string& code : Split(value, kBetweenTargets))
    plain_.codes.push_back(AsCubin(code));
}

void NvccTargets::AddGencode(const std::string& value) {
  if (value.find("code=") == std::string::npos) RefuseFlag("-gencode " + value, "it has no code=");
  Group& group = gencodes_.emplace_back();
  for (const std::string& word : Split(value, kBetweenTargets)) {
    if (word.starts_with("arch=")) {
      group.arch = word.substr(5);
    } else if (word != "code=") {
      group.codes.push_back(AsCubin(word.substr(word.starts_with("code=") ? 5 : 0)));
    }
  }
}

std::vector<std::string> NvccTargets::Resolve(Request& request) const {
  const bool is_current = request.rules != Rules::kFirstRelease;
  std::vector<Group> groups = gencodes_;
  groups.push_back(plain_);
  std::vector<std::string> targets;
  for (const Group& group : groups) {
    for (const std::string& code : group.codes) {
      AddCodeFor(is_current ? group.arch : "", code, targets, request);
    }
  }
  if (plain_.arch.empty() || !plain_.codes.empty()) return targets;
  if (is_current) {
    AddShorthand(plain_.arch, targets, request);
  } else {
    targets.push_back(plain_.arch);
  }
  return targets;
}

}  // namespace hotjit
