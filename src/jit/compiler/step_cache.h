// The cache, for the results of a build's steps. Any thread may use it.
#ifndef HOTJIT_JIT_COMPILER_STEP_CACHE_H_
#define HOTJIT_JIT_COMPILER_STEP_CACHE_H_

#include <memory>
#include <optional>
#include <string>

#include "cache/store.h"
#include "src/support/stopwatch.h"

namespace hotjit::compiler {

class StepCache {
 public:
  StepCache(const std::string& cache_directory, cache::Environment environment)
      : store_(cache_directory), environment_(std::move(environment)) {}

  // An entry whose inputs are unchanged.
  std::optional<cache::Entry> Find(const std::string& key) const;
  // Likewise, but it waits for whoever is making one. After a miss, others wait for this object.
  std::optional<cache::Entry> FindOrLock(const std::string& key, const std::string& name);
  // It fills in the manifest's times and tools. Throws cache::WriteError.
  void Put(cache::Entry entry) const;

 private:
  std::optional<cache::Entry> Take(cache::Lookup& lookup) const;

  cache::Store store_;
  cache::Environment environment_;
  std::unique_ptr<cache::BuildLock> lock_;
  Stopwatch since_miss_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STEP_CACHE_H_
