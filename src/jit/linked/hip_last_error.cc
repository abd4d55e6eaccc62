// Before ROCm 7, every call that succeeds clears HIP's last error, and so would those that hotjit
// puts among a module's own. The compiler calls these to carry the error across them.

extern "C" int hipGetLastError();  // NOLINT(readability-identifier-naming)

namespace {

thread_local int held_error = 0;

}  // namespace

// Before hotjit's calls.
extern "C" [[gnu::weak]] void HotjitHoldHipError() {
  if (const int status = hipGetLastError()) held_error = status;
}

// Before each of the module's own calls, which would have replaced the error even without hotjit.
extern "C" [[gnu::weak]] void HotjitDropHeldHipError() { held_error = 0; }

// After hipGetLastError and its kin. Returns what the source is to get.
extern "C" [[gnu::weak]] int HotjitReadHeldHipError(int status, int is_cleared) {
  if (status == 0) status = held_error;
  if (is_cleared != 0) held_error = 0;
  return status;
}
