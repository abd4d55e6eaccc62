#include "src/jit/client/serialization.h"

#include "src/jit/client/protocol_fields.h"

namespace hotjit {

std::string ToMessagePack(const nlohmann::json& json) {
  std::string bytes;
  nlohmann::json::to_msgpack(json, bytes);
  return bytes;
}

nlohmann::json FromMessagePack(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes);
}

template std::string Serialize(const Job&);
template std::string Serialize(const Description&);
template std::string Serialize(const Reply&);
template std::string Serialize(const std::vector<NamedText>&);
template std::string Serialize(const LateCode&);
template LateCode Deserialize(std::string_view);
template Job Deserialize(std::string_view);
template Description Deserialize(std::string_view);
template Reply Deserialize(std::string_view);
template std::vector<NamedText> Deserialize(std::string_view);

}  // namespace hotjit
