#include "src/jit/compiler/device/log_places.h"

#include <llvm/Support/Regex.h>

namespace hotjit::compiler {

int ToNumber(llvm::StringRef digits) {
  int number = 0;
  digits.getAsInteger(10, number);
  return number;
}

Place PlaceIn(const Slice& slice, llvm::StringRef file, int line) {
  Place place{file.str(), line, 1, ""};
  const auto original = slice.originals.find(place.file);
  if (original == slice.originals.end()) return place;
  llvm::StringRef rest = original->second;
  for (int i = 1; i < line; ++i) rest = rest.split('\n').second;
  place.source_line = rest.split('\n').first.rtrim('\r');
  place.column = static_cast<int>(place.source_line.find_first_not_of(" \t") + 1);
  return place;
}

Problem UndefinedFunction(const std::string& signature, const Slice& slice) {
  Problem problem{{}, "undefined symbol '" + signature + "' in device code"};
  llvm::StringRef name = signature;
  name.consume_front("(anonymous namespace)::");
  name = name.split('(').first.split('<').first;
  name = name.substr(name.find_last_of(": ") + 1);
  const llvm::Regex mention("(^|[^[:alnum:]_])(" + llvm::Regex::escape(name) +
                            (signature.ends_with(')') ? ") *[(<]" : ")([^[:alnum:]_]|$)"));
  for (const auto& [file, text] : slice.originals) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!mention.match(text, &match)) continue;
    const llvm::StringRef before(text.data(), match[2].data() - text.data());
    problem.place = PlaceIn(slice, file, static_cast<int>(before.count('\n') + 1));
    problem.place.column = static_cast<int>(before.size() - before.rfind('\n'));
    break;
  }
  return problem;
}

std::optional<Problem> DescribeHostCodeOnDevice(llvm::StringRef signature, const Slice& slice) {
  if (signature.starts_with(kUnavailableFunction)) {
    return Problem{{}, std::string(kNeedsFallback)};
  }
  const llvm::StringRef stub = signature.split(kHostFunctionPrefix).second;
  if (stub.empty()) return std::nullopt;
  if (stub.starts_with("throw(")) return Problem{{}, "device code cannot throw an exception"};
  return Problem{UndefinedFunction(stub.str(), slice).place,
                 "device code cannot call the host function '" + stub.split('(').first.str() +
                     "', which it reaches through a __host__ __device__ function"};
}

}  // namespace hotjit::compiler
