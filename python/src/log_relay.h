#ifndef HOTJIT_PYTHON_LOG_RELAY_H_
#define HOTJIT_PYTHON_LOG_RELAY_H_

namespace hotjit::python {

// While one lives, what libhotjit logs goes to Python's `hotjit` logger, if that has a handler.
// Messages wait in a queue. A thread that logs may hold a lock that the holder of the GIL is
// waiting for, so it must not wait for the GIL. All of this needs the GIL.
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
