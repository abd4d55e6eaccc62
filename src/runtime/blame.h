// Errors that a module's own code raises about its call.
#ifndef HOTJIT_RUNTIME_BLAME_H_
#define HOTJIT_RUNTIME_BLAME_H_

#include <hotjit/error.h>
#include <hotjit/tensor.h>

namespace hotjit {

// Throws `error` with the running function's name in front, and that of the argument that is or
// holds `tensor`, as far as this thread knows them.
[[noreturn]] void BlameCurrentCall(const Error& error, const Tensor& tensor = {});

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_BLAME_H_
