#include "src/jit/compiler/slice/counter.h"

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Puts directives in the midst of a line, which then goes on at its own line number and column.
std::string Interject(const std::string& directive, const Place& place, size_t width = 0) {
  return "\n" + directive + "\n#line " + std::to_string(place.line) + "\n" +
         std::string(place.column - 1 + width, ' ');
}

}  // namespace

std::optional<Problem> FixCounterValues(const TranslationUnit& unit, const std::string& path,
                                        Editor& editor) {
  const clang::SourceManager& sources = unit.compiler().getSourceManager();
  std::set<size_t> fixed;
  for (const auto& [range, value] : unit.tokens().counter_uses()) {
    if (RealPath(unit.origins().Of(range.getBegin()).path) != RealPath(path)) continue;
    const std::optional<size_t> first = editor.TokenAt(sources.getFileOffset(range.getBegin()));
    const std::optional<size_t> last = editor.TokenAt(sources.getFileOffset(range.getEnd()));
    if (!first || !last) continue;
    const Place place = PlaceOf(range.getBegin(), sources);
    if (!fixed.insert(*first).second) {
      return Problem{place,
                     "__COUNTER__ has several values here, and a slice can give it only one"};
    }
    if (editor.is_blank(*first) && editor.is_blank(*last)) {
      fixed.erase(*first);
    } else if (editor.tokens()[*first].text == "__COUNTER__") {
      editor.Replace(*first, *first, std::to_string(value));
    } else {
      editor.Surround(*first, Interject("#define __COUNTER__ " + std::to_string(value), place), "");
      editor.Surround(*last, "",
                      Interject("#undef __COUNTER__", PlaceOf(range.getEnd(), sources),
                                editor.tokens()[*last].text.size()));
    }
  }
  return std::nullopt;
}

}  // namespace hotjit::compiler
