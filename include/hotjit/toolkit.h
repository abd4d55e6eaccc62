// Tells what a GPU build would use on this machine. `hotjit doctor` prints it.
#ifndef HOTJIT_TOOLKIT_H_
#define HOTJIT_TOOLKIT_H_

#include <hotjit/export.h>

#ifdef __cplusplus
extern "C" {
#endif

// `backend` is "cuda" or "hip". `package_directories` is as in CompileOptions, and ends with null.
// `receive` gets a "target" for each kind of visible GPU, and then either "problem", or "root",
// "version", "compiler", "runtime", "headers", "assembler" and "math". The last two may be empty.
HOTJIT_API void HotjitDescribeToolkit(const char* backend, const char* const* package_directories,
                                      void (*receive)(const char* name, const char* value));

#ifdef __cplusplus
}
#endif

#endif  // HOTJIT_TOOLKIT_H_
