#include "cache/remote/exit_delay.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace hotjit::cache::remote {
namespace {

// libcurl reports progress, and so can be stopped, about once a second.
constexpr std::chrono::seconds kLongestDelay{2};

std::atomic<int> delays = 0;
std::atomic<bool> is_exiting = false;
thread_local bool runs_the_exit = false;

void AwaitOtherThreads() {
  if (is_exiting.exchange(true)) return;
  runs_the_exit = true;
  const auto deadline = std::chrono::steady_clock::now() + kLongestDelay;
  while (delays > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

void ExitDelay::ComeBeforeLoadedLibraries() {
  std::atexit(AwaitOtherThreads);
  pthread_atfork(nullptr, nullptr, [] { delays = 0; });
}

bool ExitDelay::IsExiting() { return is_exiting && !runs_the_exit; }

ExitDelay::ExitDelay() {
  ++delays;
  if (!IsExiting()) return;
  --delays;
  while (true) pause();
}

ExitDelay::~ExitDelay() { --delays; }

}  // namespace hotjit::cache::remote
