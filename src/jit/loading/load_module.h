#ifndef HOTJIT_JIT_LOADING_LOAD_MODULE_H_
#define HOTJIT_JIT_LOADING_LOAD_MODULE_H_

#include <hotjit/build_info.h>

#include "src/jit/plan.h"

namespace hotjit {

class Library;

struct Loaded {
  BuildInfo info;
  const Library& library;
};

// Another process may evict the entry between the lookup and dlopen. Its bytes are still in memory
// then, and a copy is loaded.
Loaded LoadEvenIfEvicted(const cache::Module& module, const Plan& plan);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LOADING_LOAD_MODULE_H_
