#include "src/jit/compiler/frontend/gcc_installation.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Driver/ToolChain.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <set>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Hides the incomplete installations from Clang, which then finds the newest of the rest. That way
// hotjit need not know each distribution's layout.
class HidingFileSystem : public llvm::vfs::ProxyFileSystem {
 public:
  HidingFileSystem() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  bool Hide(const std::string& directory) { return hidden_.insert(directory).second; }

  bool exists(const llvm::Twine& path) override {
    return !hidden_.contains(llvm::sys::path::parent_path(path.str()).str()) &&
           ProxyFileSystem::exists(path);
  }

 private:
  std::set<std::string> hidden_;
};

std::string SelectedGcc(const clang::driver::ToolChain& toolchain) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  toolchain.printVerboseInfo(stream);
  return llvm::StringRef(text).split("Selected GCC installation: ").second.split('\n').first.str();
}

bool HasCppHeaders(const clang::driver::Compilation& compilation) {
  llvm::opt::ArgStringList words;
  compilation.getDefaultToolChain().AddClangCXXStdlibIncludeArgs(compilation.getArgs(), words);
  return std::ranges::all_of(std::array{"/vector", "/bits/c++config.h"}, [&](const char* header) {
    return std::ranges::any_of(words, [&](const std::string& directory) {
      return llvm::sys::fs::exists(directory + header);
    });
  });
}

}  // namespace

std::string FindCompleteGcc(const std::string& compiler, const std::string& triple,
                            const std::vector<std::string>& flags) {
  std::vector<std::string> command = {"clang", "--no-default-config", "-stdlib=libstdc++"};
  std::ranges::copy_if(flags, std::back_inserter(command), [](const std::string& flag) {
    return StartsWithAny(flag, {"--sysroot=", "--gcc-toolchain=", "--gcc-triple="});
  });
  clang::DiagnosticOptions options;
  clang::IgnoringDiagConsumer ignored;
  clang::DiagnosticsEngine engine(clang::DiagnosticIDs::create(), options, &ignored, false);
  const auto files = llvm::makeIntrusiveRefCnt<HidingFileSystem>();
  while (true) {
    clang::driver::Driver driver(compiler, triple, engine, "clang", files);
    const std::unique_ptr<clang::driver::Compilation> compilation(
        driver.BuildCompilation(Pointers(command)));
    if (compilation == nullptr) return "";
    std::string directory = SelectedGcc(compilation->getDefaultToolChain());
    if (directory.empty() || HasCppHeaders(*compilation)) return directory;
    if (!files->Hide(directory)) return "";
  }
}

}  // namespace hotjit::compiler
