#include "src/jit/batch/order.h"

#include <algorithm>
#include <stdexcept>

#include "cache/digest.h"
#include "cache/layout.h"
#include "src/jit/client/serialization.h"

namespace hotjit {
namespace {

std::string WithChecksum(const std::string& bytes) {
  return cache::Digest::Of(bytes).Hex() + bytes;
}

template <class Message>
Message Decode(std::string_view message, const std::string& what) {
  const std::string_view bytes = message.substr(std::min(message.size(), cache::kHashDigits));
  if (!message.starts_with(cache::Digest::Of(bytes).Hex())) {
    throw std::runtime_error(what + " was damaged on its way");
  }
  try {
    return Deserialize<Message>(bytes);
  } catch (const nlohmann::json::exception&) {
    throw std::runtime_error(what + " was written by another version of hotjit");
  }
}

}  // namespace

std::string Encode(const Order& order) { return WithChecksum(Serialize(order)); }
std::string Encode(const Delivery& delivery) { return WithChecksum(Serialize(delivery)); }

Order DecodeOrder(std::string_view bytes) { return Decode<Order>(bytes, "the order"); }
Delivery DecodeDelivery(std::string_view bytes) {
  return Decode<Delivery>(bytes, "the worker's answer");
}

}  // namespace hotjit
