// Defines Serialize and Deserialize, for any struct that has HOTJIT_FIELDS or nlohmann's own macro.
// It is slow to compile, so only files that add a kind of message include it.
#ifndef HOTJIT_JIT_CLIENT_SERIALIZATION_H_
#define HOTJIT_JIT_CLIENT_SERIALIZATION_H_

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "src/jit/client/protocol.h"
#include "src/support/fields.h"

namespace hotjit {

// NOLINTBEGIN(readability-identifier-naming): the JSON library looks for these names
template <HasFields Struct>
void to_json(nlohmann::json& json, const Struct& value) {
  ForEachField(value, [&](const char* name, const auto& field) { json[name] = field; });
}

template <HasFields Struct>
void from_json(const nlohmann::json& json, Struct& value) {
  ForEachField(value, [&](const char* name, auto& field) { json.at(name).get_to(field); });
}

// It looks for them in a struct's own namespace.
namespace compiler {
using hotjit::from_json;
using hotjit::to_json;
}  // namespace compiler
// NOLINTEND(readability-identifier-naming)

// MessagePack and not JSON text, since sources, paths and logs need not be valid UTF-8.
std::string ToMessagePack(const nlohmann::json& json);
nlohmann::json FromMessagePack(std::string_view bytes);

template <class Message>
std::string Serialize(const Message& message) {
  return ToMessagePack(message);
}

template <class Message>
Message Deserialize(std::string_view bytes) {
  return FromMessagePack(bytes).get<Message>();
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_SERIALIZATION_H_
