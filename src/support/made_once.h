#ifndef HOTJIT_SUPPORT_MADE_ONCE_H_
#define HOTJIT_SUPPORT_MADE_ONCE_H_

#include <mutex>

namespace hotjit {

// Like a function's static variable, for a value that takes a while to make. A child that is forked
// while another thread initialises a static would wait for it for ever. Here it makes its own.
template <class Make>
const auto& MadeOnce(Make make) {
  static std::once_flag once;
  static const decltype(make())* made = nullptr;
  std::call_once(once, [&] { made = new auto(make()); });
  return *made;
}

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_MADE_ONCE_H_
