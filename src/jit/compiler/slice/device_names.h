#ifndef HOTJIT_JIT_COMPILER_SLICE_DEVICE_NAMES_H_
#define HOTJIT_JIT_COMPILER_SLICE_DEVICE_NAMES_H_

#include <llvm/ADT/DenseSet.h>

#include "src/jit/compiler/parse/registration.h"
#include "src/jit/compiler/slice/skipped_text.h"

namespace hotjit::compiler {

// The declaration inside a template or a friend declaration.
const clang::Decl* Unwrap(const clang::Decl* declaration);

// Whether a class's layout or its way of initialisation depends on the function.
bool ShapesItsClass(const clang::FunctionDecl& function);

// Which of the user's declarations device code may use. It starts from kernels and device functions
// and follows names, since their bodies have not been parsed. So it errs towards "may".
class DeviceNames {
 public:
  // With `only_from_entities`, it leaves out the device code that those do not name.
  DeviceNames(const TranslationUnit& unit, const std::vector<DeviceEntity>& entities,
              const SkippedText& skipped, bool only_from_entities = false);

  const llvm::DenseSet<const clang::Decl*>& reached() const { return reached_; }
  // Whether a function whose body was skipped has a static variable that can change.
  bool HasMutableStatic(const clang::FunctionDecl& function) const;

  // False for all that a library such as CUTLASS declares, except what is marked for the device.
  bool Reaches(const clang::Decl& declaration) const;
  bool MayHaveMissedNames() const { return skipped_.hides_names(); }
  // Whether device code has the name before `(` or `<`.
  bool Applies(llvm::StringRef name) const { return applied_.contains(name); }

  // Whether it is marked for the device, if only in a branch that the host pass skipped.
  bool MayRunOnDevice(const clang::FunctionDecl& function) const;
  bool RunsOnHostAlone(const clang::FunctionDecl& function) const;

 private:
  void Index(const clang::Decl* written);
  void IndexFunction(const clang::Decl* written, const clang::FunctionDecl& function);
  void IndexRecord(const clang::Decl* written, const clang::CXXRecordDecl& record);
  void AddName(llvm::StringRef name);
  void AddTokens(size_t first, size_t last);
  void Follow(const clang::Decl* written);
  std::string SpellingOf(size_t token) const;

  const TranslationUnit& unit_;
  const SkippedText& skipped_;
  bool only_from_entities_;
  llvm::StringMap<std::vector<const clang::Decl*>> by_name_;
  // The members that come with their class, since no code needs to name them.
  llvm::DenseMap<const clang::Decl*, std::vector<const clang::Decl*>> by_class_;
  std::vector<const clang::Decl*> waiting_;
  llvm::DenseSet<const clang::Decl*> reached_;
  llvm::DenseSet<const clang::Decl*> marked_in_branch_;
  llvm::StringSet<> applied_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_DEVICE_NAMES_H_
