#include "src/jit/client/limits.h"

#include <hotjit/compile_error.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "cache/files.h"
#include "src/support/environment.h"
#include "src/support/process_status.h"

namespace hotjit {

void CheckSourceSize(const CompileOptions& options) {
  uint64_t size = 0;
  for (const std::string& source : options.cpp_sources) size += source.size();
  for (const std::string& source : options.cuda_sources) size += source.size();
  for (const std::string& file : options.files) {
    size += cache::StampOf(file).value_or(cache::Stamp()).size;
  }
  const uint64_t limit = SizeVariable("HOTJIT_MAX_SOURCE_SIZE", 256 << 20);
  if (size > limit) {
    throw CompileError("the sources hold " + FormatSize(size) + ", and the limit is " +
                       FormatSize(limit) + "; to allow more, raise HOTJIT_MAX_SOURCE_SIZE");
  }
}

uint64_t CompilerMemoryLimit() {
  const auto installed = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  return SizeVariable("HOTJIT_MAX_BUILD_MEMORY", std::min(uint64_t{16} << 30, installed / 4 * 3));
}

BuildWatch::BuildWatch(pid_t compiler)
    : compiler_(compiler),
      most_seconds_(SecondsVariable("HOTJIT_MAX_BUILD_SECONDS", 1200)),
      most_bytes_(CompilerMemoryLimit()) {}

void BuildWatch::Check() {
  const auto now = std::chrono::steady_clock::now();
  // A long gap means that the job was suspended, which is not the build's doing.
  seconds_ += std::min(std::chrono::duration<double>(now - last_check_).count(), 1.0);
  last_check_ = now;
  if (seconds_ > most_seconds_) {
    std::ostringstream message;
    message << "the build was stopped after " << most_seconds_
            << " s; to allow more, raise HOTJIT_MAX_BUILD_SECONDS";
    throw CompileError(message.str());
  }
  // The resident size, since vendors' compilers reserve far more addresses than they use.
  if (StatusOf(compiler_).value_or(ProcessStatus()).resident_bytes > most_bytes_) {
    throw OverMemoryLimit("the build was stopped when the compiler needed more than " +
                          FormatSize(most_bytes_) +
                          " of memory; to allow more, raise HOTJIT_MAX_BUILD_MEMORY");
  }
}

}  // namespace hotjit
