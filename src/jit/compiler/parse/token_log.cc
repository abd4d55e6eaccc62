#include "src/jit/compiler/parse/token_log.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/EndianStream.h>

#include <set>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// A piece of the user's text that a token owes its existence to: the token itself, a macro's
// invocation, or a parameter in a macro's definition.
struct Site {
  const std::string* path;
  unsigned begin;
  clang::SourceRange range;

  std::pair<const void*, unsigned> identity() const { return {path, begin}; }
};

class SiteFinder {
 public:
  SiteFinder(const clang::SourceManager& sources, const Origins& origins)
      : sources_(sources), origins_(origins) {}

  // Outermost first.
  llvm::SmallVector<Site> SitesOf(clang::SourceLocation token) {
    llvm::SmallVector<Site> sites;
    Collect(token, token, sites);
    return sites;
  }

 private:
  void Collect(clang::SourceLocation begin, clang::SourceLocation end,
               llvm::SmallVector<Site>& sites) {
    // In `#define EACH(m) m(float)`, an invocation starts in an argument and ends in the body.
    while (sources_.getFileID(begin) != sources_.getFileID(end)) {
      const bool lift_begin =
          begin.isMacroID() &&
          (end.isFileID() || sources_.getFileID(end) < sources_.getFileID(begin));
      if (!lift_begin && end.isFileID()) return;
      if (lift_begin) {
        begin = sources_.getImmediateExpansionRange(begin).getBegin();
      } else {
        end = sources_.getImmediateExpansionRange(end).getEnd();
      }
    }
    if (begin.isMacroID()) {
      const clang::CharSourceRange expansion = sources_.getImmediateExpansionRange(begin);
      Collect(expansion.getBegin(), expansion.getEnd(), sites);
      if (sources_.isMacroArgExpansion(begin)) {
        return Collect(sources_.getImmediateSpellingLoc(begin),
                       sources_.getImmediateSpellingLoc(end), sites);
      }
    }
    const clang::SourceLocation spelling = sources_.getSpellingLoc(begin);
    if (const std::string* path = PathOf(origins_.Of(spelling))) {
      sites.push_back({path, sources_.getFileOffset(spelling), {begin, end}});
    }
  }

  const std::string* PathOf(const Header& header) {
    if (header.origin != Origin::kUser) return nullptr;
    const std::string*& path = paths_by_header_[&header];
    if (path == nullptr) path = &*paths_.insert(RealPath(header.path)).first;
    return path;
  }

  const clang::SourceManager& sources_;
  const Origins& origins_;
  std::set<std::string> paths_;
  llvm::DenseMap<const Header*, const std::string*> paths_by_header_;
};

}  // namespace

class TokenLog::Watcher : public clang::PPCallbacks {
 public:
  Watcher(TokenLog& log, const clang::Preprocessor& preprocessor, const Origins& origins)
      : log_(log),
        preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        origins_(origins) {}

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation /*endif*/) override {
    const Header& header = origins_.Of(range.getBegin());
    if (header.origin == Origin::kUser && header.self_slicing_library == nullptr)
      log_.skipped_.push_back(range);
  }

  // As in `#pragma unroll kSteps`. The lexer stands at the pragma's first word, also for _Pragma.
  void PragmaDirective(clang::SourceLocation introducer,
                       clang::PragmaIntroducerKind /*kind*/) override {
    auto* lexer = static_cast<clang::Lexer*>(preprocessor_.getCurrentLexer());
    const Header& header = origins_.Of(introducer);
    if (lexer == nullptr || header.origin != Origin::kUser || header.is_borrowed) return;
    const clang::SourceLocation begin = sources_.getSpellingLoc(lexer->getSourceLocation());
    const llvm::StringRef rest(lexer->getBufferLocation(),
                               lexer->getBuffer().end() - lexer->getBufferLocation());
    log_.skipped_.emplace_back(
        begin, begin.getLocWithOffset(static_cast<int>(rest.split('\n').first.size())));
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro,
                    clang::SourceRange range, const clang::MacroArgs* /*arguments*/) override {
    const clang::SourceLocation at = name.getLocation();
    if (at.isFileID() && (at < outermost_.getBegin() || outermost_.getEnd() < at))
      outermost_ = range;
    if (macro.getMacroInfo()->isBuiltinMacro() &&
        name.getIdentifierInfo()->getName() == "__COUNTER__" && origins_.IsUser(at)) {
      log_.counter_uses_.push_back(
          {at.isFileID() ? range : outermost_, preprocessor_.getCounterValue()});
    }
  }

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& /*keyword*/,
                          llvm::StringRef /*name*/, bool /*is_angled*/,
                          clang::CharSourceRange range, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*search_path*/, llvm::StringRef /*relative_path*/,
                          const clang::Module* /*module*/, bool /*is_imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (!file || !range.getBegin().isMacroID() || !origins_.IsUser(hash)) return;
    log_.computed_includes_[{RealPath(origins_.Of(hash).path), sources_.getFileOffset(hash)}] =
        file->getName().str();
  }

 private:
  TokenLog& log_;
  const clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const Origins& origins_;
  clang::SourceRange outermost_;
};

std::optional<size_t> TokenLog::IndexOf(clang::SourceLocation token) const {
  if (indices_.empty()) {
    for (size_t i = 0; i < tokens_.size(); ++i) indices_[tokens_[i].location] = i;
  }
  const auto found = indices_.find(token);
  return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

size_t TokenLog::StartOfStatement(size_t index) const {
  namespace tok = clang::tok;
  const auto ends_statement = [&](size_t at) {
    if (tokens_[at].kind == tok::colon && at > 0) {
      return llvm::is_contained({tok::kw_public, tok::kw_protected, tok::kw_private},
                                tokens_[at - 1].kind);
    }
    return llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace}, tokens_[at].kind);
  };
  while (index > 0 && !ends_statement(index - 1)) --index;
  return index;
}

size_t TokenLog::Next(size_t index, std::initializer_list<clang::tok::TokenKind> kinds) const {
  namespace tok = clang::tok;
  for (int depth = 0; index + 1 < tokens_.size(); ++index) {
    const tok::TokenKind kind = tokens_[index].kind;
    if (depth <= 0 && llvm::is_contained(kinds, kind)) break;
    if (llvm::is_contained({tok::l_paren, tok::l_square, tok::l_brace}, kind)) ++depth;
    if (llvm::is_contained({tok::r_paren, tok::r_square, tok::r_brace}, kind)) --depth;
  }
  return index;
}

std::optional<std::string> TokenLog::IncludedAt(const std::string& real_path, size_t offset) const {
  const auto found = computed_includes_.find({real_path, offset});
  return found == computed_includes_.end() ? std::nullopt : std::optional(found->second);
}

void TokenLog::Watch(clang::Preprocessor& preprocessor, const Origins& origins,
                     std::function<void(const clang::Token&)> also) {
  preprocessor.addPPCallbacks(std::make_unique<Watcher>(*this, preprocessor, origins));
  preprocessor.setTokenWatcher([this, &origins, also = std::move(also)](const clang::Token& token) {
    if (also) also(token);
    if (!token.isAnnotation() && token.isNot(clang::tok::eof) &&
        origins.IsUser(token.getLocation())) {
      tokens_.push_back({token.getLocation(), token.getKind()});
    }
  });
}

// The tokens and the skipped ranges, each after their count, and then the computed includes.
std::string TokenLog::Save() const {
  if (tokens_.empty() && skipped_.empty() && computed_includes_.empty()) return "";
  std::string saved;
  llvm::raw_string_ostream stream(saved);
  llvm::support::endian::Writer writer(stream, llvm::endianness::little);
  writer.write<uint32_t>(tokens_.size());
  for (const LoggedToken& token : tokens_) {
    writer.write<uint32_t>(token.location.getRawEncoding());
    writer.write<uint16_t>(token.kind);
  }
  writer.write<uint32_t>(skipped_.size());
  for (const clang::SourceRange& range : skipped_) {
    writer.write<uint32_t>(range.getBegin().getRawEncoding());
    writer.write<uint32_t>(range.getEnd().getRawEncoding());
  }
  for (const auto& [place, path] : computed_includes_) {
    writer.write<uint64_t>(place.second);
    stream << place.first << '\0' << path << '\0';
  }
  return saved;
}

void TokenLog::Restore(std::string_view saved, int32_t shift) {
  if (saved.empty()) return;
  const llvm::DataExtractor reader(saved, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  uint64_t at = 0;
  const auto read_location = [&] {
    return clang::SourceLocation::getFromRawEncoding(reader.getU32(&at)).getLocWithOffset(shift);
  };
  for (uint32_t count = reader.getU32(&at); count > 0; --count)
    tokens_.push_back({read_location(), static_cast<clang::tok::TokenKind>(reader.getU16(&at))});
  for (uint32_t count = reader.getU32(&at); count > 0; --count) {
    const clang::SourceLocation begin = read_location();
    skipped_.emplace_back(begin, read_location());
  }
  while (at < saved.size()) {
    const uint64_t offset = reader.getU64(&at);
    const std::string includer = reader.getCStr(&at);
    computed_includes_[{includer, offset}] = reader.getCStr(&at);
  }
}

std::map<std::string, std::vector<Span>> TokenLog::Trace(const std::vector<Cut>& cuts,
                                                         const clang::CompilerInstance& compiler,
                                                         const Origins& origins) const {
  const clang::SourceManager& sources = compiler.getSourceManager();
  SiteFinder finder(sources, origins);
  std::vector<bool> is_cut(tokens_.size());
  for (const Cut& cut : cuts) {
    for (size_t i = cut.first; i <= cut.last; ++i) is_cut[i] = true;
  }
  llvm::DenseSet<std::pair<const void*, unsigned>> needed;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (is_cut[i]) continue;
    for (const Site& site : finder.SitesOf(tokens_[i].location)) needed.insert(site.identity());
  }

  std::map<std::string, std::vector<Span>> spans;
  for (const Cut& cut : cuts) {
    clang::FileID previous_context;
    std::string owed = cut.replacement;
    for (size_t i = cut.first; i <= cut.last; ++i) {
      const llvm::SmallVector<Site> sites = finder.SitesOf(tokens_[i].location);
      const Site* site = llvm::find_if(
          sites, [&](const Site& candidate) { return !needed.contains(candidate.identity()); });
      if (site == sites.end()) {
        previous_context = {};
        continue;
      }
      const clang::SourceLocation last = sources.getSpellingLoc(site->range.getEnd());
      const size_t end = sources.getFileOffset(last) +
                         clang::Lexer::MeasureTokenLength(last, sources, compiler.getLangOpts());
      // Two neighbouring tokens join in one span. The text between them made no token: it is a
      // comment, or a branch that was not taken.
      std::vector<Span>& of_file = spans[*site->path];
      const clang::FileID context = sources.getFileID(site->range.getBegin());
      if (context == previous_context && site->begin >= of_file.back().begin) {
        of_file.back().end = std::max(of_file.back().end, end);
      } else {
        of_file.push_back(
            {site->begin, end, site->range.getBegin().isMacroID(), std::exchange(owed, "")});
      }
      previous_context = context;
    }
  }
  return spans;
}

}  // namespace hotjit::compiler
