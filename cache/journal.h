// Events on their way to the index. Appending one takes no lock, and survives a kill.
#ifndef HOTJIT_CACHE_JOURNAL_H_
#define HOTJIT_CACHE_JOURNAL_H_

#include <cstdint>
#include <string>
#include <vector>

namespace hotjit::cache {

struct Event {
  enum Kind : char { kHit = 'h', kMiss = 'm', kAddedOrRemoved = 'e' };

  Kind kind;
  std::string subject;  // an entry's place, or the cause of a miss
  int64_t time_ns = 0;
};

// None of this throws for a journal that cannot be read or written.
class Journal {
 public:
  explicit Journal(const std::string& root) : path_(root + "/journal") {}

  // Returns whether the journal has grown enough to be worth emptying.
  bool Append(Event::Kind kind, const std::string& subject) const;
  // These skip damaged lines.
  std::vector<Event> Peek() const { return Read(false); }
  std::vector<Event> Take() const { return Read(true); }

 private:
  std::vector<Event> Read(bool remove) const;

  std::string path_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_JOURNAL_H_
