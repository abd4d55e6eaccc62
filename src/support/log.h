#ifndef HOTJIT_SUPPORT_LOG_H_
#define HOTJIT_SUPPORT_LOG_H_

#include <string>

namespace hotjit {

// Both go to the handler of <hotjit/log.h>.
void Warn(const std::string& message);
void Inform(const std::string& message);
// Whether a handler is set. If not, Inform drops its message, so it need not be composed.
bool HasLogHandler();

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_LOG_H_
