#include "src/jit/compiler/backends/cuda/assembler_errors.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Regex.h>

#include "src/jit/compiler/backends/cuda/nvjitlink.h"
#include "src/jit/compiler/device/log_places.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

const llvm::Regex& PtxError() {
  static const llvm::Regex kPattern(", line ([0-9]+); (error|fatal) *: (.*)$");
  return kPattern;
}

// The `.file` and `.loc` directives of a PTX module.
class LineTable {
 public:
  LineTable(llvm::StringRef ptx, const Slice& texts) : texts_(texts) {
    ptx.split(lines_, '\n');
    for (llvm::StringRef line : lines_) {
      if (line = line.ltrim(); !line.consume_front(".file")) continue;
      // The folder may be a string of its own.
      const std::vector<std::string> parts = Split(line.rsplit('"').first, "\"");
      if (parts.size() < 2) continue;
      const bool is_whole = parts.size() == 2 || parts.back().starts_with('/');
      files_[llvm::StringRef(parts[0]).trim().str()] =
          (is_whole ? "" : parts[1] + "/") + parts.back();
    }
  }

  llvm::StringRef Text(size_t number) const {
    return number - 1 < lines_.size() ? lines_[number - 1].trim() : "";
  }

  // The innermost of the user's lines that a line of PTX was inlined from, or else its own.
  Place PlaceOf(size_t number) const {
    Place own;
    std::vector<std::string> caller;
    for (size_t index = std::min(number, lines_.size()); index-- > 0;) {
      if (!lines_[index].ltrim().starts_with(".loc")) continue;
      // .loc 1 2 3, function_name f, inlined_at 1 4 5
      const std::vector<std::string> words = Split(lines_[index], " \t,");
      if (words.size() < 4 || words[0] != ".loc" || words[2] == "0") continue;
      if (!caller.empty() && !std::equal(caller.begin(), caller.end(), words.begin() + 1)) continue;
      Place place = Find(words[1], words[2]);
      if (texts_.originals.contains(place.file)) return place;
      if (own.file.empty()) own = place;
      if (words.end()[-4] != "inlined_at") break;
      caller.assign(words.end() - 3, words.end());
      place = Find(caller[0], caller[1]);
      if (texts_.originals.contains(place.file)) return place;
    }
    return own;
  }

 private:
  // A compiler puts its working folder before the name of an inline source.
  Place Find(const std::string& file_number, const std::string& line) const {
    const auto file = files_.find(file_number);
    if (file == files_.end()) return {};
    for (const auto& [name, text] : texts_.originals) {
      if (file->second == name || (!name.starts_with('/') && file->second.ends_with("/" + name)))
        return PlaceIn(texts_, name, ToNumber(line));
    }
    return {file->second, ToNumber(line), 1, ""};
  }

  const Slice& texts_;
  llvm::SmallVector<llvm::StringRef> lines_;
  std::map<std::string, std::string> files_;
};

// The lines of the strings in which an instruction starts with `word`.
std::vector<Place> FindInstruction(llvm::StringRef word, const Slice& texts) {
  const llvm::Regex start(R"((["{;]|\\[nt])[[:space:]]*(@[^ ]+ +)?)" + llvm::Regex::escape(word) +
                          "[^[:alnum:]_]");
  std::vector<Place> places;
  for (const auto& [file, text] : texts.originals) {
    for (const RawToken& token : LexRaw(text, PlainCpp())) {
      if (token.kind != clang::tok::string_literal || !start.match(token.text)) continue;
      const size_t line = llvm::StringRef(text).take_front(token.begin).count('\n') + 1;
      places.push_back(PlaceIn(texts, file, static_cast<int>(line)));
    }
  }
  return places;
}

}  // namespace

bool IsOfDeviceRuntime(llvm::StringRef symbol) {
  symbol.consume_front("__");
  return symbol.consume_front("cuda") && !symbol.empty() && llvm::isUpper(symbol[0]);
}

Problem DescribeUndefined(llvm::StringRef symbol, const Slice& texts, bool is_relocatable) {
  const bool is_runtimes = IsOfDeviceRuntime(symbol);
  const std::string name =
      symbol.consume_front("__cudaCDP2") ? "cuda" + symbol.str() : llvm::demangle(symbol);
  if (std::optional<Problem> host_code = DescribeHostCodeOnDevice(name, texts)) return *host_code;
  Problem problem = UndefinedFunction(name, texts);
  if (!is_relocatable) {
    problem.text += is_runtimes ? kNeedsDeviceRuntime : kIfDefinedElsewhere;
  } else if (!is_runtimes) {
    problem.text += ": none of the module's sources defines it";
  }
  return problem;
}

bool BlamesLineOfPtx(llvm::StringRef log) { return PtxError().match(log); }

std::vector<Problem> LocateMisspeltInstructions(const DeviceCode& code, const Slice& texts) {
  std::vector<Problem> errors;
  std::set<llvm::StringRef> seen;
  for (const llvm::StringRef line : llvm::split(code.log, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!PtxError().match(line, &match) || !seen.insert(match[3]).second) continue;
    const llvm::StringRef word = match[3].split("any known instruction: '").second.rtrim('\'');
    // The rest of such an instruction gives errors of its own.
    if (word.empty() && match[3].starts_with("Unknown modifier")) continue;
    const std::vector<Place> places =
        word.empty() ? std::vector<Place>() : FindInstruction(word, texts);
    if (places.size() != 1) return {};
    errors.push_back({places[0], match[3].str() + " (device code for " + code.target + ")"});
  }
  return errors;
}

std::vector<Problem> LocatePtxErrors(const DeviceCode& code, llvm::StringRef ptx,
                                     const Slice& texts) {
  const LineTable table(ptx, texts);
  std::vector<Problem> errors;
  std::set<std::string> seen;  // an `asm` may have been inlined or unrolled many times
  for (const llvm::StringRef line : llvm::split(code.log, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (!PtxError().match(line, &match)) continue;
    const Place place = table.PlaceOf(ToNumber(match[1]));
    if (!seen.insert(place.file + std::to_string(place.line) + match[3].str()).second) continue;
    errors.push_back({place,
                      match[3].str() + " (device code for " + code.target + ")",
                      {{{}, "the PTX is: " + table.Text(ToNumber(match[1])).str()}}});
  }
  return errors;
}

std::vector<Problem> ReadNvJitLinkErrors(const DeviceCode& code, const std::string& arch,
                                         const DeviceHalf& half, const DeviceCompiler& compiler) {
  static const llvm::Regex kUndefined(
      "(Undefined reference to|Unresolved extern function) '([^']*)'");
  const Job& job = half.unit->session().job;
  const Slice texts = TextsOf(half);
  std::vector<Problem> errors = LocateMisspeltInstructions(code, texts);
  if (errors.empty() && BlamesLineOfPtx(code.log) &&
      !llvm::is_contained(job.request.optional_targets, code.target)) {
    const std::string ptx = compiler.Start(half, {arch, arch, false, true}).get().image;
    const DeviceCode again =
        LinkWithNvJitLink(job.toolchain.gpu, {{LinkInput::Kind::kPtx, "device.ptx", ptx}},
                          code.target, job.request.device_flags);
    errors = LocatePtxErrors(again, ptx, texts);
  }
  for (const llvm::StringRef line : llvm::split(code.log, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (kUndefined.match(line, &match))
      errors.push_back(DescribeUndefined(match[2], texts, job.request.switches.relocatable));
  }
  if (errors.empty()) errors.push_back(DescribeFailure(code));
  return errors;
}

Slice TextsOf(const DeviceHalf& half) {
  const TranslationUnit& unit = *half.unit;
  Slice texts;
  for (const NamedText& part : unit.unit().parts) texts.originals[part.name] = part.text;
  const clang::SourceManager& sources = unit.compiler().getSourceManager();
  for (auto file = sources.fileinfo_begin(); file != sources.fileinfo_end(); ++file) {
    const std::string path = file->first.getName().str();
    if (path == unit.source().path || path.starts_with(kVirtualDirectory)) continue;
    const Header header = unit.origins().Classify(path);
    if (header.origin != Origin::kUser || header.is_borrowed) continue;
    if (const std::string* text = unit.session().recorder.Read(path)) texts.originals[path] = *text;
  }
  if (half.slice != nullptr)
    texts.originals.insert(half.slice->originals.begin(), half.slice->originals.end());
  return texts;
}

}  // namespace hotjit::compiler
