#include "src/jit/compiler/slice/stand_ins.h"

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

const Words kStandardStandIns = {"builtins.cuh", "c_macros.cuh", "libc.cuh", "math.cuh"};

}  // namespace

std::map<std::string, StandIn> IndexStandIns(Session& session, const SliceRules& rules) {
  std::map<std::string, StandIn> index;
  const auto add = [&](const Words& files, const Library* library) {
    for (const llvm::StringRef file : files) {
      for (const std::string& name : ListAfter(ReadStandIn(session, file.str()), "Provides:"))
        index[name] = {file.str(), library};
    }
  };
  add(kStandardStandIns, nullptr);
  add(rules.names().stand_ins, nullptr);
  for (const Library* library : AllLibraries()) {
    if (library->names().dialect.empty() || library == LibraryOfDialect(session.job.request))
      add(library->names().stand_ins, library);
  }
  return index;
}

const std::string& ReadStandIn(Session& session, const std::string& file) {
  const std::string path = session.job.toolchain.resource_directory() + "/device/" + file;
  const std::string* text = session.recorder.Read(path);
  if (text == nullptr) session.report.Fail({{}, "'" + path + "' is missing; reinstall hotjit"});
  return *text;
}

std::vector<std::string> ListAfter(llvm::StringRef text, llvm::StringRef label) {
  return Split(text.split(label).second.split(".\n").first, " ,/\n");
}

}  // namespace hotjit::compiler
