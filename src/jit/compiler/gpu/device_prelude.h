#ifndef HOTJIT_JIT_COMPILER_GPU_DEVICE_PRELUDE_H_
#define HOTJIT_JIT_COMPILER_GPU_DEVICE_PRELUDE_H_

#include <clang/AST/Decl.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/gpu/backend.h"
#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// A file of device_headers.
const std::string& ReadOwnHeader(const TranslationUnit& unit, const std::string& file);

// Whether this may belong to the GPU runtime, its textures or its surfaces, and not to the
// language.
bool MayBeRuntimeName(llvm::StringRef name);

// Stands in for the host headers that the device compiler cannot read. It holds only what the
// device half names, since every line costs time, and takes typedefs and macros from the host, so
// that both agree.
class DevicePrelude {
 public:
  explicit DevicePrelude(const TranslationUnit& unit);

  // Whether device code can have this declaration of a system or toolkit header.
  bool CanProvide(const clang::NamedDecl& declaration) const;
  // Whether the device compiler is to read this system or toolkit header where the user includes
  // it.
  bool KeepsInclude(const Header& header);
  // Notes a name in the device half. Returns what to write in its place, if it must change.
  std::optional<std::string> Use(const std::string& name);

  // How often each name stands in the device half.
  const std::map<std::string, size_t>& mentions() const { return mentions_; }
  // The names in the device half that host headers declare and that this cannot provide.
  const std::set<std::string>& withheld() const { return withheld_; }

  bool MayUseRuntime() const;

  // Returns the text to put first, and adds the headers that it includes to `headers`.
  std::string Write(std::vector<NamedText>& headers) const;

 private:
  bool has_torch() const { return unit_.session().job.request.dialect.name == "torch"; }
  bool IsPlainTypedef(const clang::NamedDecl& declaration) const;
  HeaderUse UseOf(const clang::Decl& declaration) const;
  void AddToolkitHeader(const Header& header);
  void AddMacro(const std::string& name, const std::string& defined_as);
  void AddDeclarations(const std::string& name, const std::string& space);
  void AddOwnHeader(const std::string& file);

  const TranslationUnit& unit_;
  const GpuBackend& backend_;
  std::map<std::string, std::string> own_header_by_name_;
  std::map<std::string, size_t> mentions_;
  std::set<std::string> included_by_user_;
  std::set<std::string> withheld_;

  std::string macros_;
  std::set<std::string> typedefs_;
  std::vector<NamedText> own_headers_;
  std::set<std::string> toolkit_headers_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_DEVICE_PRELUDE_H_
