#include "src/jit/request/flags/flags.h"

#include <hotjit/compile_error.h>

#include <optional>

#include "cache/files.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

// A path with spaces or quotes in it is usually passed bare.
bool IsOnePath(const std::string& element) {
  const std::string path = StartsWithAny(element, {"-I", "-L"}) ? element.substr(2) : element;
  return path.find_first_of(" \t'\"\\") != std::string::npos && cache::StampOf(path).has_value();
}

void SplitWords(const std::string& element, std::vector<std::string>& words) {
  std::string word;
  char quote = 0;
  for (size_t i = 0; i < element.size(); ++i) {
    const char letter = element[i];
    const char next = i + 1 < element.size() ? element[i + 1] : '\0';
    const bool escapes = letter == '\\' && next != '\0' &&
                         (quote == 0 || (quote == '"' && (next == '"' || next == '\\')));
    if (escapes) {
      if (next != '\n') word += next;
      ++i;
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote != 0 || kSpaces.find(letter) == std::string_view::npos) {
      word += letter;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, ""));
    }
  }
  if (quote != 0) RefuseFlag(element, "a quote is not closed");
  if (!word.empty()) words.push_back(word);
}

// Walks over words, some of which take a value that is either joined or the next word.
class WordCursor {
 public:
  explicit WordCursor(const std::vector<std::string>& words) : words_(words) {}

  bool Next() { return ++index_ < words_.size(); }
  const std::string& word() const { return words_[index_]; }

  std::optional<std::string> ValueOf(std::string_view name) {
    if (!word().starts_with(name)) return std::nullopt;
    if (word().size() > name.size()) return word().substr(name.size());
    if (!Next()) RefuseFlag(std::string(name), "it needs a value");
    return word();
  }

 private:
  const std::vector<std::string>& words_;
  size_t index_ = SIZE_MAX;
};

bool TakeLinkFlag(WordCursor& words, std::vector<std::string>& link_flags) {
  if (const auto directory = words.ValueOf("-L")) {
    link_flags.push_back("-L" + AbsolutePath(*directory));
  } else if (const auto library = words.ValueOf("-l")) {
    link_flags.push_back("-l" + *library);
  } else if (const auto argument = words.ValueOf("-Xlinker")) {
    Append(link_flags, {"-Xlinker", *argument});
  } else if (words.word().starts_with("-Wl,")) {
    link_flags.push_back(words.word());
  } else {
    return false;
  }
  return true;
}

bool TakeSearchPath(WordCursor& words, HostFlags& flags) {
  for (const char* name : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (const auto directory = words.ValueOf(name)) {
      flags.search_paths.push_back(name + AbsolutePath(*directory));
      return true;
    }
  }
  return false;
}

// What hotjit does anyway, or what only tunes g++ itself.
bool CannotAffectResult(const std::string& flag) {
  return IsOneOf(flag, {"-c", "-shared", "-fPIC", "-fpic", "-pipe", "-m64", "-fno-gnu-unique"}) ||
         StartsWithAny(flag, {"-flto", "-fno-lto", "-fdiagnostics-color",
                              "-fuse-ld=", "-fconcepts-diagnostics", "--param="});
}

bool IsAbiVersion(const std::string& flag) { return flag.starts_with("-fabi-version"); }

// g++ acts on these. Clang takes them and does nothing, or has no such setting.
void RefuseIfIgnored(const std::string& flag) {
  constexpr int kOldestAbiLikeClangs = 11;
  const long abi = IsAbiVersion(flag) ? std::strtol(&flag[flag.find('=') + 1], nullptr, 10) : 0;
  if ((abi > 0 && abi < kOldestAbiLikeClangs) ||
      IsOneOf(flag, {"-fsingle-precision-constant", "-fsignaling-nans", "-fnon-call-exceptions",
                     "-funsigned-bitfields", "-fno-signed-bitfields"})) {
    RefuseFlag(flag, "it changes what g++ builds, and Clang would ignore it");
  }
}

// The compiler checks that each of the sanitizers traps, since only Clang knows their groups.
void RefuseUntrappedSanitizers(const std::vector<std::string>& flags) {
  const auto traps = [](const std::string& flag) {
    return StartsWithAny(flag, {"-fsanitize-trap", "-fsanitize-undefined-trap-on-error"});
  };
  if (std::ranges::any_of(flags, traps)) return;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-fsanitize=")) RefuseFlag(flag, kNoSanitizerRuntime);
  }
}

// Each -D and -U becomes a #define or #undef line in a source. This keeps a line break, an open
// comment or a final backslash in it from reaching into the next line.
void ConfineMacro(std::string& flag) {
  if (!StartsWithAny(flag, {"-D", "-U"})) return;
  // g++ reads a definition up to its first line break too.
  flag.erase(std::min(flag.find_first_of("\r\n"), flag.size()));
  char quote = 0;
  for (size_t i = 0; i < flag.size(); ++i) {
    if (quote != 0) {
      if (flag[i] == '\\') {
        ++i;
      } else if (flag[i] == quote) {
        quote = 0;
      }
    } else if (flag[i] == '"' || flag[i] == '\'') {
      quote = flag[i];
    } else if (flag.compare(i, 2, "//") == 0) {
      break;
    } else if (flag.compare(i, 2, "/*") == 0) {
      i = flag.find("*/", i + 2);
      if (i++ == std::string::npos) RefuseFlag(flag, "a comment is not closed");
    }
  }
  const std::string_view text(flag.data(), flag.find_last_not_of(" \t\f\v") + 1);
  if (text.ends_with('\\') || text.ends_with("?\?/")) flag += " /**/";
}

// Clang drops `#pragma omp` for any other runtime than its own.
bool IsOpenMp(const std::string& flag) {
  return flag == "-fopenmp" || flag.starts_with("-fopenmp=");
}

std::string Standard(const std::string& flag) {
  // The prelude needs C++17, which accepts nearly all that older standards do.
  for (const char* old : {"++98", "++03", "++0x", "++11", "++1y", "++14"}) {
    if (flag.ends_with(old)) return flag.substr(0, flag.size() - 2) + "17";
  }
  return flag;
}

void AddCodeFlag(const std::string& flag, HostFlags& flags, std::vector<std::string>& link_flags) {
  if (!flag.starts_with('-')) RefuseFlag(flag, "it is not a flag; link files with extra_ldflags");
  if (IsOneOf(flag, {"-E", "-S", "-emit-llvm", "-fsyntax-only", "-m32", "-mllvm", "-Xclang"}) ||
      StartsWithAny(flag, {"-M", "-o", "-x", "-fplugin", "-fpass-plugin", "-save-temps"})) {
    RefuseFlag(flag, "hotjit decides what the compiler reads and writes");
  }
  if (StartsWithAny(flag, {"-fprofile-generate", "-fprofile-arcs", "--coverage"})) {
    RefuseFlag(flag, "its runtime library is not part of hotjit");
  }
  if (flag == "-fno-exceptions") RefuseFlag(flag, "failed checks are exceptions");
  if (IsOpenMp(flag)) {
    flags.code.emplace_back("-fopenmp=libomp");
    link_flags.emplace_back("-fopenmp");
  } else if (StartsWithAny(flag, {"-std=", "--std="})) {
    flags.code.push_back(Standard(flag.substr(flag.find("-std="))));
  } else if (flag == "-Ofast") {
    Append(flags.code, {"-O3", "-ffast-math"});
  } else if (!CannotAffectResult(flag)) {
    flags.code.push_back(flag);
  }
}

}  // namespace

bool MayHoldPath(const std::string& flag) {
  return flag.find('/') != std::string::npos || flag.find("prefix-map") != std::string::npos ||
         flag.find("list=") != std::string::npos ||
         StartsWithAny(flag, {"-i", "--include", "--imacros", "--embed-dir", "--sysroot", "--gcc-",
                              "-B", "-F", "-Wp,", "-Wa,-I", "-fprofile", "-fauto-profile"});
}

std::vector<std::string> RelativePathsIn(const std::string& flag) {
  std::vector<std::string> paths;
  for (const std::string& part : Split(flag, ",=")) {
    // A value may be joined to an option of any length.
    const size_t latest_start = part.starts_with('-') ? std::min(part.find('/'), part.size()) : 1;
    for (size_t start = 0; start < latest_start; ++start) {
      if (part[start] != '/' && cache::StampOf(part.substr(start))) {
        paths.push_back(AbsolutePath(part.substr(start)));
      }
    }
  }
  return paths;
}

std::string ReplacePathsIn(const std::string& link_flag,
                           const std::function<std::string(const std::string&)>& replace) {
  // Outside a list for the linker, a comma is a part of the path.
  const char* separators = StartsWithAny(link_flag, {"/", "-L/"}) ? "" : ",:";
  std::string result;
  for (size_t begin = 0, end = 0; begin < link_flag.size(); begin = end + 1) {
    end = std::min(link_flag.find_first_of(separators, begin), link_flag.size());
    const std::string piece = link_flag.substr(begin, end - begin);
    const size_t slash = piece.find('/');
    const std::string option = piece.substr(0, slash);
    const bool has_path = slash != std::string::npos &&
                          (IsOneOf(option, {"", "-L", "-R", "-T", "@"}) || option.ends_with('='));
    result += (has_path ? option + replace(piece.substr(slash)) : piece) + link_flag.substr(end, 1);
  }
  return result;
}

void RefuseFlag(const std::string& flag, const std::string& reason) {
  throw CompileError("cannot use the flag '" + flag + "': " + reason);
}

std::vector<std::string> SplitFlags(const std::vector<std::string>& elements) {
  std::vector<std::string> words;
  for (const std::string& element : elements) {
    if (element.find('\0') != std::string::npos) RefuseFlag(element.c_str(), "it holds a NUL");
    if (IsOnePath(element)) {
      words.push_back(element);
    } else {
      SplitWords(element, words);
    }
  }
  return words;
}

void AddHostFlags(const std::vector<std::string>& all_words, HostFlags& flags,
                  std::vector<std::string>& link_flags) {
  for (WordCursor words(all_words); words.Next();) {
    if (TakeLinkFlag(words, link_flags) || TakeSearchPath(words, flags)) continue;
    if (const auto definition = words.ValueOf("-D")) {
      flags.macros.push_back("-D" + *definition);
    } else if (const auto name = words.ValueOf("-U")) {
      flags.macros.push_back("-U" + *name);
    } else if (const auto header = words.ValueOf("-include")) {
      flags.forced_includes.push_back(cache::StampOf(*header) ? AbsolutePath(*header) : *header);
    } else if (words.word() == "--param") {
      words.ValueOf("--param");
    } else {
      AddCodeFlag(words.word(), flags, link_flags);
    }
  }
}

void SettleHostFlags(Request& request) {
  const bool is_current = request.rules != Rules::kFirstRelease;
  for (HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
    RefuseUntrappedSanitizers(flags->code);
    if (is_current) {
      std::ranges::for_each(flags->code, RefuseIfIgnored);
      std::ranges::for_each(flags->macros, ConfineMacro);
      for (const std::string& header : flags->forced_includes) {
        if (header.find_first_of("\"\r\n") == std::string::npos) continue;
        RefuseFlag("-include " + header,
                   "an #include cannot name a path with a quote or a line break");
      }
    }
    std::erase_if(flags->code, IsAbiVersion);
  }
  if (is_current) std::ranges::for_each(request.device_flags, ConfineMacro);
}

void AddLinkFlags(const std::vector<std::string>& all_words, std::vector<std::string>& link_flags) {
  for (WordCursor words(all_words); words.Next();) {
    if (TakeLinkFlag(words, link_flags)) continue;
    const std::string& word = words.word();
    if (CannotAffectResult(word) || IsAbiVersion(word)) continue;
    if (word.starts_with("-o")) RefuseFlag(word, "hotjit decides what the linker writes");
    if (word == "-z" || word == "-u") {
      Append(link_flags, {word, *words.ValueOf(word)});
    } else if (IsOpenMp(word)) {
      link_flags.emplace_back("-fopenmp");
    } else {
      link_flags.push_back(word.starts_with('-') ? word : AbsolutePath(word));
    }
  }
}

}  // namespace hotjit
