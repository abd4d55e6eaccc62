#include "src/jit/client/parallel_parts.h"

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <future>
#include <mutex>
#include <thread>

#include "src/support/text.h"

namespace hotjit {
namespace {

constexpr std::chrono::milliseconds kPollInterval{20};

// Unwinds a thread's build.
struct Stopped {};

// The caller's thread only watches, since the terminal and the check for an interrupt are its own.
class PartBuilds {
 public:
  PartBuilds(const Job& job, std::vector<size_t> parts) : job_(job), parts_(std::move(parts)) {}
  PartBuilds(const PartBuilds&) = delete;
  PartBuilds& operator=(const PartBuilds&) = delete;

  ~PartBuilds() {
    is_stopped_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

  // After a failure no part is begun, but those under way finish, and so stay in the cache. The
  // replies are in the order of the sources.
  std::vector<Reply> Run(BuildProgress& progress, const std::function<void()>& check_interrupt) {
    const size_t count = std::min(parts_.size(), MostParallelBuilds());
    while (threads_.size() < count) threads_.emplace_back([this] { Work(); });
    progress.Begin("compiling files");
    for (bool has_ended = false; !has_ended;) {
      std::unique_lock lock(mutex_);
      has_ended = news_.wait_for(lock, kPollInterval, [&] { return ended_threads_ == count; });
      const size_t done = results_.size();
      lock.unlock();
      progress.SetDetail(", " + std::to_string(done) + " done and " +
                         std::to_string(parts_.size() - done) + " left");
      progress.Show();
      if (check_interrupt) check_interrupt();
    }
    std::vector<Reply> replies;
    replies.reserve(results_.size());
    for (auto& [part, result] : results_) replies.push_back(result.get());
    return replies;
  }

 private:
  void Work() {
    for (size_t next = 0; !has_failed_ && (next = next_++) < parts_.size();) {
      std::promise<Reply> result;
      try {
        Reply reply = BuildPart(parts_[next]);
        if (!reply.error.empty()) has_failed_ = true;
        result.set_value(std::move(reply));
      } catch (...) {
        has_failed_ = true;
        result.set_exception(std::current_exception());
      }
      const std::lock_guard lock(mutex_);
      results_[parts_[next]] = result.get_future();
    }
    const std::lock_guard lock(mutex_);
    ++ended_threads_;
    news_.notify_one();
  }

  Reply BuildPart(size_t part) const {
    Job job = job_;
    job.task = Task::kPart;
    job.index = part;
    job.scratch_directory += "/part" + std::to_string(part);
    std::filesystem::create_directory(job.scratch_directory);
    BuildProgress unseen("");
    const auto check_stop = [this] {
      if (is_stopped_) throw Stopped();
    };
    // Another file makes better use of a core than another thread does.
    return RunCompiler(job, unseen, check_stop, [this] { return next_ >= parts_.size(); }).reply;
  }

  const Job& job_;
  const std::vector<size_t> parts_;
  std::vector<std::thread> threads_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_stopped_ = false;

  std::mutex mutex_;  // guards the rest
  std::condition_variable news_;
  std::map<size_t, std::future<Reply>> results_;
  size_t ended_threads_ = 0;
};

}  // namespace

TimedReply RunPartsAndLink(Job job, BuildProgress& progress,
                           const std::function<void()>& check_interrupt) {
  job.task = Task::kModuleUnlessPartsMiss;
  TimedReply survey = RunCompiler(job, progress, check_interrupt);
  if (survey.reply.missing_parts.empty()) return survey;

  const Stopwatch stopwatch;
  for (Reply& reply : PartBuilds(job, survey.reply.missing_parts).Run(progress, check_interrupt)) {
    if (!reply.error.empty()) return {std::move(reply), stopwatch.seconds()};
    Append(survey.reply.reused, reply.reused);
  }
  job.task = Task::kModule;
  Reply linked = RunCompiler(job, progress, check_interrupt).reply;
  linked.reused = std::move(survey.reply.reused);
  return {std::move(linked), stopwatch.seconds()};
}

}  // namespace hotjit
