#include "src/jit/compiler/backends/hip/switches.h"

#include "src/jit/compiler/frontend/directives.h"
#include "src/support/text.h"

namespace hotjit::compiler {

void FindHipSwitches(const std::string& text, std::set<std::string>& names) {
  if (text.find("_WARP_SYNC_") == std::string::npos) return;
  for (const Directive& directive : ScanDirectives(text)) {
    // include/hotjit/prelude/hip.h lists them too.
    if (directive.name() == "define" && directive.words.size() > 1 &&
        IsOneOf(directive.words[1],
                {"HIP_ENABLE_WARP_SYNC_BUILTINS", "HIP_DISABLE_WARP_SYNC_BUILTINS",
                 "HIP_ENABLE_EXTRA_WARP_SYNC_TYPES"})) {
      names.insert(directive.words[1]);
    }
  }
}

}  // namespace hotjit::compiler
