#include "src/jit/client/compiler_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "src/jit/client/limits.h"
#include "src/runtime/shared_object.h"
#include "src/support/environment.h"
#include "src/support/process_status.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// Above the numbers that it will be copied to in the child, in case the program has closed those.
cache::FileDescriptor MoveHigh(int fd) {
  const cache::FileDescriptor original(fd);
  cache::FileDescriptor moved(fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, kCompilerSocket + 1));
  if (moved.get() < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to the compiler");
  }
  return moved;
}

pid_t Spawn(std::string program, int socket, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, kCompilerSocket);

  // Its own process group keeps Ctrl-C from it: whether a build stops is the caller's decision.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  // It gets no other variable, so that nothing outside the key can change what it builds.
  std::string library_path = "LD_LIBRARY_PATH=" + EnvironmentVariable("LD_LIBRARY_PATH");
  // hiprtc would keep a second cache, which nothing checks or trims.
  std::string no_vendor_cache = "AMD_COMGR_CACHE=0";
  const std::string directory = EnvironmentVariable("TMPDIR");
  std::string temporary = "TMPDIR=" + (directory.empty() ? "/tmp" : directory);
  const std::array<char*, 4> environment = {library_path.data(), no_vendor_cache.data(),
                                            temporary.data(), nullptr};
  const std::array<char*, 2> arguments = {program.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments.data(),
                                environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw CompileError("cannot start '" + program + "': " + std::generic_category().message(error) +
                       ExplainIfOutOfMappings());
  }
  return pid;
}

std::optional<int> WaitFor(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0) {
    if (errno != EINTR) return std::nullopt;  // the program reaps its children itself
  }
  return status;
}

}  // namespace

CompilerProcess::CompilerProcess(const Toolchain& toolchain)
    : output_(MoveHigh(memfd_create("hotjit-compiler-output", MFD_CLOEXEC))),
      tools_(toolchain.environment.tools) {
  std::array<int, 2> ends = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const cache::FileDescriptor their_end = MoveHigh(ends[1]);
  socket_ = cache::KeptDescriptor(MoveHigh(ends[0]));
  pid_ = Spawn(toolchain.compiler(), their_end.get(), output_.get());
}

CompilerProcess::~CompilerProcess() {
  // The pid may be someone else's by now, unless it is still a running child.
  if (pid_ == 0 || waitpid(pid_, nullptr, WNOHANG) != 0) return;
  kill(pid_, SIGKILL);
  WaitFor(pid_);
}

void CompilerProcess::Disown() {
  pid_ = 0;
  socket_ = cache::KeptDescriptor();
  output_ = cache::KeptDescriptor();
}

bool CompilerProcess::CanServe(const Toolchain& toolchain) const {
  if (socket_.get() < 0 || output_.get() < 0) return false;
  // What earlier builds left in memory must not count against this one's limit.
  const auto status = StatusOf(pid_).value_or(ProcessStatus());
  if (status.is_stopped || status.resident_bytes > CompilerMemoryLimit() / 2) return false;
  return std::ranges::all_of(toolchain.environment.tools, [&](const auto& wanted) {
    const auto loaded = tools_.find(wanted.first);
    return loaded == tools_.end() || loaded->second == wanted.second;
  });
}

std::optional<Reply> CompilerProcess::Run(const Job& job, BuildProgress& progress,
                                          const std::function<void()>& check_interrupt,
                                          const std::function<size_t(size_t wanted)>& lend_cores) {
  tools_.insert(job.toolchain.environment.tools.begin(), job.toolchain.environment.tools.end());
  BuildWatch watch(pid_);
  const auto while_waiting = [&] {
    if (check_interrupt) check_interrupt();
    if (socket_.get() < 0)
      throw CompileError("the program closed hotjit's connection to its compiler");
    watch.Check();
    RelayNotices();
    progress.Show();
  };
  const auto receive = [&] { return ReceiveFrame(socket_.get(), while_waiting); };
  progress.Begin("starting");
  std::optional<std::string> stage;
  if (SendFrame(socket_.get(), Serialize(job))) stage = receive();
  if (!stage) return std::nullopt;
  for (; stage && !stage->empty(); stage = receive()) {
    if (stage->front() == kAskForCores) {
      SendFrame(socket_.get(), std::to_string(lend_cores(std::stoul(stage->substr(1)))));
      while_waiting();  // questions may come more often than a wait would end
    } else {
      progress.Begin(*stage);
    }
  }
  progress.Begin("");
  const std::optional<std::string> reply = stage ? receive() : std::nullopt;
  if (!reply) throw CompileError(DescribeDeath());
  RelayNotices();
  return Deserialize<Reply>(*reply);
}

void CompilerProcess::RelayNotices() {
  std::array<char, 8192> printed{};
  const ssize_t size = pread(output_.get(), printed.data(), printed.size(), relayed_);
  if (size <= 0) return;
  std::string_view text(printed.data(), size);
  if (text.size() < printed.size()) text = text.substr(0, text.rfind('\n') + 1);
  relayed_ += std::ssize(text);
  for (const std::string& line : Split(text, "\n")) {
    if (line.starts_with("hotjit: ")) std::fprintf(stderr, "%s\n", line.c_str());
  }
}

std::string CompilerProcess::DescribeDeath() {
  const std::optional<int> status = WaitFor(std::exchange(pid_, 0));
  std::string message = "the compiler process ended unexpectedly";
  if (status && WIFSIGNALED(*status)) {
    message = std::string("the compiler process ") +
              (WTERMSIG(*status) == SIGKILL ? "was killed" : "crashed") + " (signal " +
              std::to_string(WTERMSIG(*status)) + ", " + strsignal(WTERMSIG(*status)) + ")";
  } else if (status) {
    message += " with status " + std::to_string(WEXITSTATUS(*status));
  }
  std::array<char, 8192> printed{};
  const ssize_t size = pread(output_.get(), printed.data(), printed.size(), 0);
  return size <= 0 ? message : message + "\n" + std::string(printed.data(), size);
}

}  // namespace hotjit
