// What a slice has in place of a throw. See slice/dialect.h.
// Provides: hotjit_throw.

struct hotjit_thrown {
  template <class T>
  operator T() const {
    __builtin_unreachable();
  }
};
[[noreturn]] hotjit_thrown hotjit_host_function_throw();
[[noreturn]] inline hotjit_thrown hotjit_trap() {
  __trap();
  __builtin_unreachable();
}
#define hotjit_throw hotjit_host_function_throw
