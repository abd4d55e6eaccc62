// Reads environment variables. A bad value throws std::invalid_argument.
#ifndef HOTJIT_SUPPORT_ENVIRONMENT_H_
#define HOTJIT_SUPPORT_ENVIRONMENT_H_

#include <cstdint>
#include <string>

namespace hotjit {

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);

// Reads "4096", "500M" or "1.5GiB"; units are powers of 1024. `what` names the value in the error.
uint64_t ParseSize(const std::string& text, const std::string& what);
std::string FormatSize(uint64_t bytes);

// Takes 1, true, yes and on, and their opposites, in any case.
bool SwitchVariable(const char* name, bool if_unset);
uint64_t SizeVariable(const char* name, uint64_t if_unset);
double SecondsVariable(const char* name, double if_unset);

// Reads a folder as a variable gives it, which may start with "~".
std::string AbsoluteDirectory(std::string directory);

// Throws std::runtime_error if this user has none.
std::string HomeDirectory();

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_ENVIRONMENT_H_
