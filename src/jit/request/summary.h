// A request in short, as entries and module files store it, and how two such summaries differ.
#ifndef HOTJIT_JIT_REQUEST_SUMMARY_H_
#define HOTJIT_JIT_REQUEST_SUMMARY_H_

#include <string>
#include <vector>

#include "cache/entry.h"
#include "src/jit/request/request.h"

namespace hotjit {

// The headings of a summary. They are stored, so none may be renamed. An empty list is left out.
namespace heading {
inline constexpr const char* kSources = "sources";  // a path, "cpp_sources" or "cuda_sources"
inline constexpr const char* kTexts = "texts";      // a hash for each source
inline constexpr const char* kTargets = "targets";
inline constexpr const char* kVirtualArchs = "virtual architectures";
inline constexpr const char* kExports = "exports";
inline constexpr const char* kSettings = "settings";
inline constexpr const char* kVariant = "variant";
// What kPackagesRoot stood for, if the link flags name it. It is no difference.
inline constexpr const char* kLinkedPackages = "linked packages";
inline constexpr const char* kFlags[] = {"C++ flags", "GPU host flags", "device flags",
                                         "link flags"};
}  // namespace heading

cache::Facts Summarize(const Request& request);

// Among the settings of a request for that vendor's GPUs.
std::string SettingOf(Backend backend);

const std::vector<std::string>& ListUnder(const cache::Facts& summary, const std::string& heading);

size_t CountDifferentWords(const cache::Facts& stored, const cache::Facts& wanted);

// Clauses that speak of `stored` as "it", such as "its targets are sm_80, not sm_90".
std::vector<std::string> ListDifferences(const cache::Facts& stored, const cache::Facts& wanted);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_SUMMARY_H_
