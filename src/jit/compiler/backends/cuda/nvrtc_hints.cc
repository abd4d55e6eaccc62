#include "src/jit/compiler/backends/cuda/nvrtc_hints.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "src/jit/compiler/backends/cuda/assembler_errors.h"

namespace hotjit::compiler {

std::string AsNvrtcLog(const std::vector<Problem>& errors) {
  std::string log = "ptxas reports:\n";
  for (const Problem& error : errors) {
    const Place& place = error.place;
    if (!place.file.empty()) log += place.file + "(" + std::to_string(place.line) + "): ";
    log += "error: " + error.text + "\n";
    if (!place.source_line.empty())
      log += "  " + place.source_line + "\n" + std::string(place.column + 1, ' ') + "^\n";
    for (const Note& note : error.notes) log += "  " + note.text + "\n";
  }
  return log;
}

std::string AddRemedies(const std::string& log, const Slice& slice, bool is_relocatable) {
  static const llvm::Regex kUndefined("Unresolved extern function '(.*)'");
  // NVRTC declares these functions only for relocatable code.
  static const llvm::Regex kNeedsRuntime(
      "error: (device-side kernel launch|.*requires separate compilation|identifier "
      "\"cuda(DeviceGet(Attribute|Limit)|Event(CreateWithFlags|Destroy|Record)|Free|"
      "FuncGetAttributes|"
      "Get(Device|Error|LastError|ParameterBuffer)|LaunchDevice|Malloc\"|Mem(cpy|set)(2D|3D)?Async|"
      "PeekAtLastError|Stream(CreateWithFlags|Destroy|WaitEvent|TailLaunch|FireAndForget)))");
  std::string amended;
  for (const llvm::StringRef line : llvm::split(log, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (kUndefined.match(line, &match)) {
      amended += AsNvrtcLog({DescribeUndefined(match[1], slice, is_relocatable)});
    } else if (line.contains("\"--device-float128\"")) {
      amended += line.split("error: ").first.str() +
                 "error: device code has __float128 only from sm_100\n";
    } else {
      const bool needs_runtime = !is_relocatable && kNeedsRuntime.match(line);
      amended += line.str() + (needs_runtime ? kNeedsDeviceRuntime : "") + "\n";
    }
  }
  return amended;
}

}  // namespace hotjit::compiler
