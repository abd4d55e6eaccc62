#ifndef HOTJIT_PYTHON_LOG_RELAY_H_
#define HOTJIT_PYTHON_LOG_RELAY_H_

namespace hotjit::python {

// While one lives, and if the `hotjit` logger has a handler, that gets what the library logs.
// Messages wait in a queue, since their threads hold locks that a holder of the GIL may want.
// All of this needs the GIL.
class LogRelay {
 public:
  LogRelay();
  LogRelay(const LogRelay&) = delete;
  LogRelay& operator=(const LogRelay&) = delete;
  ~LogRelay();

  // Hands over what has come so far.
  static void Deliver();

 private:
  bool is_active_;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_LOG_RELAY_H_
