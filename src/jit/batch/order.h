// What passes between a caller and a worker on another machine.
#ifndef HOTJIT_JIT_BATCH_ORDER_H_
#define HOTJIT_JIT_BATCH_ORDER_H_

#include <set>
#include <string>
#include <string_view>

#include "src/jit/batch/user_files.h"
#include "src/jit/client/protocol.h"

namespace hotjit {

struct Order {
  std::string key;
  std::string name;
  std::string compiler;  // the identity of the caller's compiler
  std::string job;       // serialized apart, since only a worker with that compiler can read it
  FileTree tree;
  std::set<std::string> moved_paths;
};
HOTJIT_FIELDS(Order, key, name, compiler, job, tree, moved_paths)

// It has one of `entry`, `failure` and `obstacle`.
struct Delivery {
  std::string worker;  // "the worker on <host> (process <number>)"
  std::string entry;
  bool was_compiled = false;
  std::string failure;   // a serialized Reply, for a request that does not compile
  std::string obstacle;  // why the worker cannot build it, to be printed after `worker`
};
HOTJIT_FIELDS(Delivery, worker, entry, was_compiled, failure, obstacle)

std::string Encode(const Order& order);
std::string Encode(const Delivery& delivery);
// These throw std::runtime_error for bytes that are damaged or of another version.
Order DecodeOrder(std::string_view bytes);
Delivery DecodeDelivery(std::string_view bytes);

}  // namespace hotjit

#endif  // HOTJIT_JIT_BATCH_ORDER_H_
