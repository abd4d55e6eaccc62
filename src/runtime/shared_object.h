// dlopen, made safe for code that hotjit cannot vouch for.
#ifndef HOTJIT_RUNTIME_SHARED_OBJECT_H_
#define HOTJIT_RUNTIME_SHARED_OBJECT_H_

#include <hotjit/error.h>

#include <cstdint>
#include <string>

namespace hotjit {

// This process cannot load a module, and building it again would not help.
class LoadRefused : public LoadError {
 public:
  using LoadError::LoadError;
};

// Which libraries count as half initialised if a constructor throws while one is opened. For a
// module it is only itself, because the libraries that it needs were opened before it.
enum class Suspects : uint8_t { kItself, kItsLibrariesToo };

// Returns null, with dlerror set, as dlopen does. If a static constructor throws, this and every
// later attempt throws LoadRefused: the library stays in the process, half initialised.
void* OpenSharedObject(const std::string& path, Suspects suspects = Suspects::kItself);

// The path of the loaded library whose file has this name, or "".
std::string FindLoadedFile(const std::string& name);

// A sentence to append to an error, if the process has run into the kernel's limit; else "".
std::string ExplainIfOutOfMappings();

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_SHARED_OBJECT_H_
