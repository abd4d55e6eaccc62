#ifndef HOTJIT_CACHE_UNMET_CONDITIONS_H_
#define HOTJIT_CACHE_UNMET_CONDITIONS_H_

#include <string>
#include <vector>

#include "cache/inputs.h"

namespace hotjit::cache {

// Each edit of a header leaves one more entry under the same key. This remembers, in a file beside
// them, which input made each entry miss last time. While that input still differs, a lookup need
// not open the entry, so hashing the header once rules out all the entries that missed because of
// it.
class UnmetConditions {
 public:
  // A missing or damaged file counts as an empty one.
  explicit UnmetConditions(const std::string& directory_of_key);

  // Takes out of the sorted `names` the entries that cannot hit, and returns the one that missed
  // latest, or "".
  std::string RuleOut(std::vector<std::string>& names, const Environment& environment);
  void Note(const std::string& name, const Condition& condition);
  // Does nothing in a cache that cannot be written.
  void SaveIfChanged() const;

 private:
  std::string path_;
  std::string read_;
  std::string kept_;  // the records of entries that are still ruled out
  std::string added_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_UNMET_CONDITIONS_H_
