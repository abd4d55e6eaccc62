// Containers for what a call remembers. Threads may search them and add to them at once, with no
// lock, so a search may run Python, and a fork or Python's exit cannot leave one locked.
#ifndef HOTJIT_PYTHON_GROWING_LIST_H_
#define HOTJIT_PYTHON_GROWING_LIST_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

namespace hotjit::python {

// Its items never move or leave. Two threads that miss the same item may both add it, and Find then
// gives everyone the earlier one.
template <class Item>
class GrowingList {
 public:
  GrowingList() = default;
  GrowingList(const GrowingList&) = delete;
  GrowingList& operator=(const GrowingList&) = delete;
  ~GrowingList() {
    for (Node* node = first_; node != nullptr;) delete std::exchange(node, node->next);
  }

  // Null if none matches.
  template <class Matches>
  Item* Find(const Matches& matches) const {
    for (Node* node = first_; node != nullptr; node = node->next) {
      if (matches(node->item)) return &node->item;
    }
    return nullptr;
  }

  Item& Add(Item item) {
    auto* added = new Node{std::move(item)};
    std::atomic<Node*>* link = &first_;
    for (Node* next = nullptr; !link->compare_exchange_strong(next, added);)
      link = &std::exchange(next, nullptr)->next;
    return added->item;
  }

 private:
  struct Node {
    Item item;
    std::atomic<Node*> next = nullptr;
  };

  std::atomic<Node*> first_ = nullptr;
};

// A hash table of such lists. An address will do for a hash.
template <class Item>
class GrowingTable {
 public:
  GrowingList<Item>& ListFor(uint64_t hash) {
    return lists_[hash * 0x9E3779B97F4A7C15 >> (64 - kBits)];
  }

 private:
  static constexpr int kBits = 8;

  std::array<GrowingList<Item>, 1 << kBits> lists_;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_GROWING_LIST_H_
