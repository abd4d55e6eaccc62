// The parts of the C library that NVRTC and hiprtc have built in, under their names in std.
// Provides: printf malloc free memcpy memset nullptr_t __assert_fail.

namespace std {
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
using nullptr_t = decltype(nullptr);
}  // namespace std

#ifndef __HIP__
inline void __assert_fail(const char* condition, const char* file, unsigned line,
                          const char* function) {
  __assertfail(condition, file, line, function, sizeof(char));
}
#endif
