#include "cache/remote/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "cache/made_once.h"
#include "cache/remote/system_library.h"

namespace hotjit::cache::remote {
namespace {

struct Api {
  SystemLibrary library{"libcrypto.so.3", "libcrypto.so.4", "libcrypto.so.1.1"};
  HOTJIT_IMPORT(library, CRYPTO_memcmp);
  HOTJIT_IMPORT(library, EVP_sha256);
  HOTJIT_IMPORT(library, HMAC);
  HOTJIT_IMPORT(library, SHA256);
};

const Api& Crypto() {
  return MadeOnce([] { return Api(); });
}

using Hash = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string Hex(const unsigned char* hash) {
  if (hash == nullptr) throw std::runtime_error("libcrypto cannot compute SHA-256");
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < sizeof(Hash); ++i) text += {kDigits[hash[i] / 16], kDigits[hash[i] % 16]};
  return text;
}

}  // namespace

void RequireCrypto() { Sha256(""); }

std::string Sha256(std::string_view bytes) {
  Hash hash{};
  return Hex(Crypto().SHA256(Unsigned(bytes), bytes.size(), hash.data()));
}

std::string HmacSha256(std::string_view secret, std::string_view bytes) {
  Hash hash{};
  return Hex(Crypto().HMAC(Crypto().EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
                           Unsigned(bytes), bytes.size(), hash.data(), nullptr));
}

bool IsSameSignature(std::string_view left, std::string_view right) {
  return left.size() == right.size() &&
         Crypto().CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace hotjit::cache::remote
