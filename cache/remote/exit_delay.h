#ifndef HOTJIT_CACHE_REMOTE_EXIT_DELAY_H_
#define HOTJIT_CACHE_REMOTE_EXIT_DELAY_H_

namespace hotjit::cache::remote {

// libcrypto frees its state at exit, even while another thread is using it. So a thread holds one
// of these while it uses the library. The exit waits for those threads, for a few seconds at most,
// and a thread that asks for one after the exit has begun sleeps for ever.
class ExitDelay {
 public:
  // Registers the exit handler that waits. Call it after the library has registered its own, since
  // exit handlers run from the last to the first.
  static void ComeBeforeLoadedLibraries();
  // Whether the process is exiting, in which case a transfer should end early.
  static bool IsExiting();

  ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();
};

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_EXIT_DELAY_H_
