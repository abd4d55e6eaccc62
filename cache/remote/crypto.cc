#include "cache/remote/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "cache/remote/exit_delay.h"
#include "cache/remote/system_library.h"
#include "src/support/made_once.h"

namespace hotjit::cache::remote {
namespace {

struct CryptoApi {
  CryptoApi() {
    OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr);
    ExitDelay::ComeBeforeLoadedLibraries();
  }

  SystemLibrary library{"libcrypto.so.3", "libcrypto.so.4", "libcrypto.so.1.1"};
  HOTJIT_IMPORT(library, CRYPTO_memcmp);
  HOTJIT_IMPORT(library, EVP_sha256);
  HOTJIT_IMPORT(library, HMAC);
  HOTJIT_IMPORT(library, OPENSSL_init_crypto);
  HOTJIT_IMPORT(library, SHA256);
};

const CryptoApi& Crypto() {
  return MadeOnce([] { return CryptoApi(); });
}

using Hash = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string Bytes(const unsigned char* hash) {
  if (hash == nullptr) throw std::runtime_error("libcrypto cannot compute SHA-256");
  return {reinterpret_cast<const char*>(hash), sizeof(Hash)};
}

std::string Hex(const std::string& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {kDigits[byte / 16], kDigits[byte % 16]};
  return text;
}

}  // namespace

void RequireCrypto() { Sha256(""); }

std::string Sha256(std::string_view bytes) {
  const ExitDelay delay;
  Hash hash{};
  return Hex(Bytes(Crypto().SHA256(Unsigned(bytes), bytes.size(), hash.data())));
}

std::string RawHmacSha256(std::string_view secret, std::string_view bytes) {
  const ExitDelay delay;
  Hash hash{};
  return Bytes(Crypto().HMAC(Crypto().EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
                             Unsigned(bytes), bytes.size(), hash.data(), nullptr));
}

std::string HmacSha256(std::string_view secret, std::string_view bytes) {
  return Hex(RawHmacSha256(secret, bytes));
}

bool IsSameSignature(std::string_view left, std::string_view right) {
  return left.size() == right.size() &&
         Crypto().CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

}  // namespace hotjit::cache::remote
