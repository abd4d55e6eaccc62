#ifndef HOTJIT_CACHE_REMOTE_REMOTE_H_
#define HOTJIT_CACHE_REMOTE_REMOTE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cache/entry.h"
#include "cache/remote/connection.h"
#include "cache/remote/objects.h"

namespace hotjit::cache::remote {

// One key's part of the shared cache. A fault of the remote is a warning, and never an exception.
class Remote {
 public:
  using Tools = std::map<std::string, std::string>;
  // Is given the bytes of a whole, verified module, and returns whether it has taken it.
  using Taker = std::function<bool(const std::string& bytes, const Manifest& manifest)>;

  // Nothing unless HOTJIT_REMOTE is set. An exception from `while_waiting` ends a transfer.
  static std::optional<Remote> For(const std::string& key, std::function<void()> while_waiting);

  // Offers the key's entries to `take`, the newest first, until it takes one. With `tools`, entries
  // that other tools built are skipped. Returns whether any was skipped for that reason.
  bool Fetch(const Tools* tools, const Taker& take);
  void Upload(const std::string& bytes, const Tools& tools);

 private:
  Remote(Connection& connection, std::string key, std::function<void()> while_waiting)
      : connection_(&connection), key_(std::move(key)), while_waiting_(std::move(while_waiting)) {}

  std::vector<Listing> ReadList(Connection::Purpose purpose);
  bool Offer(const Listing& listing, const Taker& take);

  Connection* connection_;
  std::string key_;
  std::function<void()> while_waiting_;
};

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_REMOTE_H_
