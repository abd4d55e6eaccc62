#include "src/jit/client/progress.h"

#include <algorithm>
#include <cmath>

namespace hotjit {
namespace {

constexpr size_t kBarWidth = 24;
constexpr double kSlowSeconds = 2;

std::string WholeSeconds(const Stopwatch& stopwatch) {
  return std::to_string(static_cast<int>(stopwatch.seconds())) + " s";
}

}  // namespace

void BuildProgress::Begin(const std::string& stage) {
  if (!current_.empty()) {
    auto ended = std::ranges::find(stages_, current_, &Stage::name);
    if (ended == stages_.end()) ended = stages_.insert(ended, {current_});
    ended->seconds += in_stage_.seconds();
  }
  current_ = stage;
  detail_.clear();
  in_stage_ = {};
}

void BuildProgress::Show() {
  if (label_.empty() || current_.empty() || total_.seconds() < kSlowSeconds) return;
  line_.Show("hotjit: " + label_ + ": " + current_ + detail_ + ", " + WholeSeconds(total_));
}

std::string BuildProgress::DescribeTimes() const {
  std::string text;
  for (const Stage& stage : stages_) {
    text += (text.empty() ? "" : ", ") + stage.name + " " + SpellSeconds(stage.seconds);
  }
  return text;
}

void ProgressBar::Show(size_t done, size_t failed) {
  if (total_ == 0) return;
  const size_t filled = kBarWidth * done / total_;
  std::string text = "hotjit: [" + std::string(filled, '#') + std::string(kBarWidth - filled, '.') +
                     "] " + std::to_string(done) + "/" + std::to_string(total_);
  if (failed > 0) text += ", " + std::to_string(failed) + " failed";
  line_.Show(text + ", " + WholeSeconds(stopwatch_));
}

std::string SpellSeconds(double seconds) {
  const int64_t tenths = std::llround(seconds * 1e4);
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " ms";
}

}  // namespace hotjit
