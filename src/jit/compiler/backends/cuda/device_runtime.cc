#include "src/jit/compiler/backends/cuda/device_runtime.h"

#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>

#include "src/jit/compiler/backends/cuda/assembler_errors.h"
#include "src/jit/compiler/backends/cuda/ptx.h"

namespace hotjit::compiler {
namespace {

template <class Value>
Value Checked(llvm::Expected<Value> result) {
  if (result) return std::move(*result);
  throw std::runtime_error("cannot read libcudadevrt.a: " + llvm::toString(result.takeError()));
}

}  // namespace

bool CallsDeviceRuntime(llvm::StringRef ptx) {
  return llvm::any_of(ReadPtxSymbols(ptx), [](const auto& symbol) {
    return symbol.second.linkage == PtxSymbol::Linkage::kExtern && IsOfDeviceRuntime(symbol.first);
  });
}

const std::string* ReadDeviceRuntime(Session& session) {
  for (const std::string& directory : session.job.toolchain.gpu.library_directories) {
    if (const std::string* archive = session.recorder.Read(directory + "/libcudadevrt.a"))
      return archive;
  }
  return nullptr;
}

std::string FatbinOfDeviceRuntime(const std::string& archive) {
  const auto members = Checked(llvm::object::Archive::create({archive, "libcudadevrt.a"}));
  llvm::Error error = llvm::Error::success();
  std::string fatbin;
  for (const llvm::object::Archive::Child& member : members->children(error)) {
    const auto object =
        Checked(llvm::object::ObjectFile::createObjectFile(Checked(member.getMemoryBufferRef())));
    for (const llvm::object::SectionRef& section : object->sections()) {
      if (Checked(section.getName()) == "__nv_relfatbin") fatbin = Checked(section.getContents());
    }
  }
  llvm::consumeError(std::move(error));
  if (fatbin.empty()) throw std::runtime_error("libcudadevrt.a holds no device code");
  return fatbin;
}

}  // namespace hotjit::compiler
