#include "src/jit/batch/order.h"

#include <stdexcept>
#include <vector>

#include "cache/digest.h"
#include "cache/layout.h"

namespace hotjit {
namespace {

// A message is a checksum and a list of fields. One that holds a path has it after its first
// letter.
using Fields = std::vector<NamedText>;

std::string Pack(const Fields& fields) {
  const std::string bytes = Serialize(fields);
  return cache::Digest::Of(bytes).Hex() + bytes;
}

Fields Unpack(std::string_view message, const std::string& what) {
  const std::string_view bytes = message.substr(std::min(message.size(), cache::kHashDigits));
  if (!message.starts_with(cache::Digest::Of(bytes).Hex())) {
    throw std::runtime_error(what + " was damaged on its way");
  }
  return Deserialize<Fields>(bytes);
}

}  // namespace

std::string Encode(const Order& order) {
  Fields fields = {
      {"key", order.key}, {"name", order.name}, {"compiler", order.compiler}, {"job", order.job}};
  for (const std::string& path : order.moved_paths) fields.push_back({"m" + path, ""});
  for (const std::string& path : order.tree.directories) fields.push_back({"d" + path, ""});
  for (const auto& [path, content] : order.tree.files) fields.push_back({"f" + path, content});
  for (const auto& [path, target] : order.tree.links) fields.push_back({"l" + path, target});
  return Pack(fields);
}

Order DecodeOrder(std::string_view bytes) {
  Order order;
  for (auto& [name, text] : Unpack(bytes, "the order")) {
    if (name.starts_with("m/")) {
      order.moved_paths.insert(name.substr(1));
    } else if (name.starts_with("d/")) {
      order.tree.directories.insert(name.substr(1));
    } else if (name.starts_with("f/")) {
      order.tree.files[name.substr(1)] = std::move(text);
    } else if (name.starts_with("l/")) {
      order.tree.links[name.substr(1)] = std::move(text);
    } else if (name == "key") {
      order.key = std::move(text);
    } else if (name == "name") {
      order.name = std::move(text);
    } else if (name == "compiler") {
      order.compiler = std::move(text);
    } else if (name == "job") {
      order.job = std::move(text);
    }
  }
  return order;
}

std::string Encode(const Delivery& delivery) {
  return Pack({{"worker", delivery.worker},
               {delivery.was_compiled ? "compiled" : "found", delivery.entry},
               {"failure", delivery.failure},
               {"obstacle", delivery.obstacle}});
}

Delivery DecodeDelivery(std::string_view bytes) {
  Delivery delivery;
  for (auto& [name, text] : Unpack(bytes, "the worker's answer")) {
    if (name == "worker") {
      delivery.worker = std::move(text);
    } else if (name == "compiled" || name == "found") {
      delivery.entry = std::move(text);
      delivery.was_compiled = name == "compiled";
    } else if (name == "failure") {
      delivery.failure = std::move(text);
    } else if (name == "obstacle") {
      delivery.obstacle = std::move(text);
    }
  }
  return delivery;
}

}  // namespace hotjit
