// JitModule::BuildMany. Threads take the requests in order, and the caller's thread does all that
// the caller can see: the executor, the progress bar and the check for an interrupt.
#include "src/jit/batch/batch.h"

#include <atomic>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "src/jit/artifact.h"
#include "src/jit/batch/dispatch.h"
#include "src/jit/client/compiler_pool.h"
#include "src/jit/client/progress.h"
#include "src/jit/find_module.h"
#include "src/jit/module_log.h"
#include "src/support/log.h"

namespace hotjit {
namespace {

constexpr std::chrono::milliseconds kPollInterval{20};
// Threads beyond one for each compiler keep those busy while others publish, upload or download.
constexpr size_t kSpareThreads = 6;
// An executor does not say how many workers it has, so the orders that it holds at once are limited
// by their size. Each counts as at least kBytesPerOrder.
constexpr size_t kMostBytesAway = 256 << 20;
constexpr size_t kBytesPerOrder = 64 << 10;

// Unwinds a thread's build. It is no std::exception, so nothing takes it for a failure.
struct Stopped {};

// One request, from its first look in the cache to its result.
struct Task {
  Task(size_t index, CompileOptions request) : index(index), options(std::move(request)) {}

  size_t index;
  CompileOptions options;
  Stopwatch stopwatch;
  std::optional<Plan> plan;
  cache::Query query;
  // The rest is for a task that goes to the executor.
  std::optional<Dispatch> dispatch;
  size_t weight = 0;  // its share of kMostBytesAway
  std::future<std::string> answer;
};

// The terminal's status line belongs to the batch's progress bar.
Obtained GetOrBuildQuietly(const Task& task) {
  return GetOrBuild(*task.plan, task.query, {.shows_progress = false});
}

// Requests with one key. The first is built, and then the others hit or share its error.
struct Twins {
  size_t first = 0;
  std::vector<size_t> waiting;
  // If the first fails after this is set, say at writing its build directory, the others do not
  // share that error.
  bool is_built = false;
};

class Batch {
 public:
  Batch(const std::vector<CompileOptions>& requests, const BatchOptions& options,
        const Planner& planner)
      : requests_(requests), options_(options), planner_(planner), results_(requests.size()) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  ~Batch() {
    Stop(nullptr);
    for (std::thread& thread : threads_) thread.join();
  }

  std::vector<BuildResult> Run() {
    const size_t threads = std::min(requests_.size(), MostParallelBuilds() + kSpareThreads);
    while (threads_.size() < threads) threads_.emplace_back([this] { Work(); });
    Oversee();
    std::vector<BuildResult> results;
    results.reserve(results_.size());
    for (std::optional<BuildResult>& result : results_) results.push_back(std::move(*result));
    return results;
  }

 private:
  void Oversee() {
    ProgressBar bar(requests_.size(), options_.show_progress);
    for (size_t done = 0; done < requests_.size();) {
      std::unique_lock lock(mutex_);
      has_news_.wait_for(lock, kPollInterval,
                         [&] { return done_ == requests_.size() || !to_send_.empty(); });
      if (interruption_) std::rethrow_exception(interruption_);
      std::list<Task> sending = std::exchange(to_send_, {});
      done = done_;
      const size_t failed = failed_;
      lock.unlock();
      bar.Show(done, failed);
      if (options_.check_interrupt) options_.check_interrupt();
      for (Task& task : sending) {
        task.answer = options_.executor(std::exchange(task.dispatch->order, {}), task.index);
      }
      away_.splice(away_.end(), sending);
      CollectAnswers();
    }
  }

  void CollectAnswers() {
    for (auto next = away_.begin(); next != away_.end();) {
      const auto task = next++;
      if (task->answer.valid() &&
          task->answer.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) {
        continue;
      }
      const std::lock_guard lock(mutex_);
      answered_.splice(answered_.end(), away_, task);
      has_work_.notify_one();
    }
  }

  void Work() {
    try {
      for (std::list<Task> held = Take(); !held.empty(); held = Take()) Advance(held);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): whoever stopped it has the cause
    } catch (...) {
      Stop(std::current_exception());
    }
  }

  // A list of one, so that the task keeps its address from queue to queue. Empty at the end.
  std::list<Task> Take() {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [&] {
      return is_stopped_ || !answered_.empty() || !released_twins_.empty() ||
             (next_ < requests_.size() && bytes_away_ < kMostBytesAway);
    });
    std::list<Task> held;
    if (is_stopped_) return held;
    if (!answered_.empty()) {
      held.splice(held.end(), answered_, answered_.begin());
      bytes_away_ -= held.front().weight;
      has_work_.notify_all();
      return held;
    }
    if (released_twins_.empty()) released_twins_.push_back(next_++);
    const size_t index = released_twins_.back();
    released_twins_.pop_back();
    held.emplace_back(index, requests_[index]).options.check_interrupt = [this, index] {
      CheckInterrupt(requests_[index]);
    };
    return held;
  }

  void CheckInterrupt(const CompileOptions& request) {
    try {
      if (request.check_interrupt) request.check_interrupt();
    } catch (...) {
      Stop(std::current_exception());
    }
    if (is_stopped_) throw Stopped();
  }

  void Advance(std::list<Task>& held) {
    Task& task = held.front();
    try {
      std::optional<Obtained> obtained = task.dispatch ? Resume(task) : Start(held);
      if (!obtained) return;
      NoteBuilt(task);
      Conclude(task, FinishUnloaded(std::move(*obtained), task.options, task.stopwatch));
    } catch (const CompileError& error) {
      Conclude(task, error);
    } catch (const std::runtime_error& error) {
      // A bad option or a missing file is this request's failure too. A bad variable is not.
      Conclude(task, CompileError(error.what()));
    }
  }

  // Nothing if the result is to come from a twin or from the executor.
  std::optional<Obtained> Start(std::list<Task>& held) {
    Task& task = held.front();
    const Plan& plan = task.plan.emplace(planner_(task.index, task.options));
    task.query = MakeQuery(plan, KeyOf(plan.request));
    if (WaitsForTwin(task)) return std::nullopt;
    if (!options_.executor) return GetOrBuildQuietly(task);
    cache::Answer answer = FindLoadableModule(plan, task.query, cache::OnMiss::kReturn);
    if (answer.module) return Obtained{std::move(*answer.module)};
    if (const auto need = FindObstacleToSending(plan.request)) return BuildHere(task, *need);
    task.dispatch = WriteOrder(plan, task.query, std::move(answer.miss));
    task.weight = task.dispatch->order.size() + kBytesPerOrder;
    const std::lock_guard lock(mutex_);
    bytes_away_ += task.weight;
    to_send_.splice(to_send_.end(), held);
    has_news_.notify_one();
    return std::nullopt;
  }

  Obtained Resume(Task& task) {
    std::string answer;
    try {
      if (!task.answer.valid()) throw std::future_error(std::future_errc::no_state);
      answer = task.answer.get();
    } catch (const std::exception& error) {
      throw CompileError(std::string("the executor failed: ") + error.what());
    }
    auto delivered = CheckAndStoreDelivery(*task.plan, task.query, task.dispatch->receipt, answer);
    if (auto* module = std::get_if<cache::Module>(&delivered)) return {std::move(*module)};
    return BuildHere(task, std::get<NeedsLocalBuild>(delivered));
  }

  Obtained BuildHere(const Task& task, const NeedsLocalBuild& need) {
    Obtained built = GetOrBuildQuietly(task);
    if (!has_warned_.exchange(true)) {
      Warn("the module " + LabelOf(task.options, task.query.key) +
           " was built here, since a worker would lack some of its files: " + need.reason);
    }
    return built;
  }

  bool WaitsForTwin(const Task& task) {
    const std::lock_guard lock(mutex_);
    Twins& twins = twins_.try_emplace(task.query.key, Twins{task.index, {}}).first->second;
    if (twins.first == task.index) return false;
    const std::optional<BuildResult>& first = results_[twins.first];
    if (!first) {
      twins.waiting.push_back(task.index);
    } else if (const auto* error = std::get_if<CompileError>(&*first);
               error != nullptr && !twins.is_built) {
      throw CompileError(*error);
    }
    return !first;
  }

  void NoteBuilt(const Task& task) {
    const std::lock_guard lock(mutex_);
    twins_[task.query.key].is_built = true;
  }

  void Conclude(const Task& task, BuildResult result) {
    const std::lock_guard lock(mutex_);
    if (std::holds_alternative<CompileError>(result)) ++failed_;
    results_[task.index] = std::move(result);
    if (task.plan) {
      for (const size_t index : std::exchange(twins_[task.query.key].waiting, {})) {
        released_twins_.push_back(index);
        has_work_.notify_one();
      }
    }
    if (++done_ == requests_.size()) has_news_.notify_one();
  }

  void Stop(const std::exception_ptr& cause) {
    const std::lock_guard lock(mutex_);
    if (!interruption_) interruption_ = cause;
    is_stopped_ = true;
    has_work_.notify_all();
  }

  const std::vector<CompileOptions>& requests_;
  const BatchOptions& options_;
  const Planner& planner_;
  std::vector<std::thread> threads_;
  std::list<Task> away_;  // only the caller's thread touches it
  std::atomic<bool> is_stopped_ = false;
  std::atomic<bool> has_warned_ = false;

  std::mutex mutex_;  // guards the rest
  std::condition_variable has_work_;
  std::condition_variable has_news_;
  std::vector<std::optional<BuildResult>> results_;
  std::map<std::string, Twins> twins_;
  std::vector<size_t> released_twins_;
  std::list<Task> to_send_;
  std::list<Task> answered_;
  size_t next_ = 0;
  size_t done_ = 0;
  size_t failed_ = 0;
  size_t bytes_away_ = 0;
  std::exception_ptr interruption_;
};

}  // namespace

std::vector<BuildResult> BuildPlanned(const std::vector<CompileOptions>& requests,
                                      const BatchOptions& batch, const Planner& planner) {
  YieldToNestedBuild();
  return Batch(requests, batch, planner).Run();
}

std::vector<BuildResult> JitModule::BuildMany(const std::vector<CompileOptions>& requests,
                                              const BatchOptions& batch) {
  return BuildPlanned(requests, batch,
                      [](size_t, const CompileOptions& options) { return MakePlan(options); });
}

}  // namespace hotjit
