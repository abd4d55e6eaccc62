#ifndef HOTJIT_CACHE_NAME_LIST_H_
#define HOTJIT_CACHE_NAME_LIST_H_

#include <string>
#include <string_view>
#include <vector>

namespace hotjit::cache {

// File names joined in one string. An entry lists a thousand, and a hit seldom needs any of them,
// so they are split only on demand.
class NameList {
 public:
  NameList() = default;
  explicit NameList(std::string_view text) : text_(text) {}

  // No file name holds a slash, so one ends each.
  void Add(std::string_view name) { text_.append(name).push_back('/'); }
  const std::string& text() const { return text_; }

  std::vector<std::string> Split() const {
    std::vector<std::string> names;
    for (size_t begin = 0, end = 0; (end = text_.find('/', begin)) != std::string::npos;
         begin = end + 1) {
      names.push_back(text_.substr(begin, end - begin));
    }
    return names;
  }

 private:
  std::string text_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_NAME_LIST_H_
