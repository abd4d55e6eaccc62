#ifndef HOTJIT_CACHE_LOG_H_
#define HOTJIT_CACHE_LOG_H_

#include <string>

namespace hotjit::cache {

// Both go to the handler of <hotjit/log.h>.
void Warn(const std::string& message);
void Inform(const std::string& message);
// Whether Inform has a reader.
bool HasLogHandler();

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_LOG_H_
