#ifndef HOTJIT_SUPPORT_MADE_ONCE_H_
#define HOTJIT_SUPPORT_MADE_ONCE_H_

#include <mutex>

namespace hotjit {

// As a function's static, for one that takes a while to make. A child that is forked meanwhile
// would wait for a static for ever, and makes this one again.
template <class Make>
const auto& MadeOnce(Make make) {
  static std::once_flag once;
  static const decltype(make())* made = nullptr;
  std::call_once(once, [&] { made = new auto(make()); });
  return *made;
}

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_MADE_ONCE_H_
