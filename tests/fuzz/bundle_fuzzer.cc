// Reads the input as a whole bundle, as its records, and as a recipe for records that check out.
#include <stdexcept>

#include "cache/bundle.h"
#include "cache/entry.h"
#include "tests/fuzz/fuzzing.h"

namespace hotjit::fuzz {
namespace {

// Each record is a byte of type, a byte of size and its content. What is left follows as it is.
std::string WithValidChecksums(std::string_view recipe) {
  std::string records;
  while (recipe.size() >= 2 && static_cast<uint8_t>(recipe[1]) <= recipe.size() - 2) {
    const uint64_t type = recipe[0] & 3;
    const std::string_view content = recipe.substr(2, static_cast<uint8_t>(recipe[1]));
    cache::Digest check = cache::Digest::Of(content);
    check.low ^= type;
    records += BytesOf(type) + BytesOf(uint64_t{content.size()}) + BytesOf(check);
    records += content;
    recipe.remove_prefix(2 + content.size());
  }
  return records.append(recipe);
}

void Examine(const std::string& bytes) {
  size_t total = 0;
  try {
    cache::ReadBundle(AsFile(bytes), [&](const std::string& entry) {
      total += entry.size();
      cache::ParseManifest(entry);
    });
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): the one way to refuse
  }
  Require(total <= bytes.size());
}

}  // namespace
}  // namespace hotjit::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  namespace fuzz = hotjit::fuzz;
  const std::string input(data, size);
  const std::string start = "hotjit-bundle 1\n";
  fuzz::Examine(input);
  fuzz::Examine(start + input);
  fuzz::Examine(start + fuzz::WithValidChecksums(input));
  return 0;
}
