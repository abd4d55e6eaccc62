#ifndef HOTJIT_CACHE_REMOTE_EXIT_DELAY_H_
#define HOTJIT_CACHE_REMOTE_EXIT_DELAY_H_

namespace hotjit::cache::remote {

// libcrypto frees its state at exit, even under a thread that is using it. So the exit waits, for a
// few seconds at most, until no other thread has one of these, and threads that come later sleep.
class ExitDelay {
 public:
  // To be called once a library has started, since exit handlers run from the last to the first.
  static void ComeBeforeLoadedLibraries();
  // A transfer should end early then.
  static bool IsExiting();

  ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();
};

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_EXIT_DELAY_H_
