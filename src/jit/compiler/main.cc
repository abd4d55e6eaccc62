// hotjit-compiler: serves build jobs from the socket that its parent gave it.
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/thread.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <thread>

#include "src/jit/client/protocol.h"
#include "src/jit/compiler/build.h"
#include "src/jit/compiler/heap.h"
#include "src/jit/compiler/threads.h"
#include "src/support/process_status.h"

namespace hotjit::compiler {
namespace {

constexpr int kIdleTimeoutMs = 5 * 60 * 1000;
// A process that has grown past this gives its memory back by ending.
constexpr uint64_t kRetireAboveBytes = 1 << 30;

// A build that nobody waits for must not go on.
void EndWhenParentHangsUp() {
  pollfd hangup{kCompilerSocket, POLLRDHUP, 0};
  while (poll(&hangup, 1, -1) <= 0) {
  }
  _exit(0);
}

// getrusage is no use here: its peak starts at the size of the program that started this one.
bool HasGrownLarge() {
  return StatusOf(getpid()).value_or(ProcessStatus()).resident_bytes > kRetireAboveBytes;
}

// Device compilers ask for cores on their own threads.
std::mutex socket_mutex;

void AnnounceStage(std::string_view activity) {
  const std::lock_guard lock(socket_mutex);
  SendFrame(kCompilerSocket, activity);
}

size_t BorrowCores(size_t wanted) {
  const std::lock_guard lock(socket_mutex);
  SendFrame(kCompilerSocket, kAskForCores + std::to_string(wanted));
  return std::stoul(ReceiveFrame(kCompilerSocket).value_or("0"));
}

void Serve() {
  pollfd request{kCompilerSocket, POLLIN, 0};
  while (poll(&request, 1, kIdleTimeoutMs) != 0) {
    const std::optional<std::string> frame = ReceiveFrame(kCompilerSocket);
    if (!frame) return;
    Session session(Deserialize<Job>(*frame), AnnounceStage, std::make_shared<Cores>(BorrowCores));
    Build(session, [&](Reply reply) {
      session.cores->EndJob();
      reply.is_last = reply.is_last || HasGrownLarge();
      SendFrame(kCompilerSocket, "");
      if (!SendFrame(kCompilerSocket, Serialize(reply)) || reply.is_last) _exit(0);
    });
  }
}

}  // namespace
}  // namespace hotjit::compiler

int main() {
  struct stat status{};
  if (fstat(hotjit::kCompilerSocket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    std::fputs("hotjit-compiler is started by the hotjit library, not by hand.\n", stderr);
    return 2;
  }
  // An inherited pipe or lock would stay open for as long as this process lives.
  syscall(SYS_close_range, hotjit::kCompilerSocket + 1, ~0U, 0);
  hotjit::compiler::KeepFreedMemory();

  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  std::thread(hotjit::compiler::EndWhenParentHangsUp).detach();
  llvm::thread(hotjit::compiler::kCompilerStackSize, hotjit::compiler::Serve).join();
  _exit(0);
}
