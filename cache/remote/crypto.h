// Hashes from the machine's libcrypto, in hexadecimal. Without it, these throw std::runtime_error.
#ifndef HOTJIT_CACHE_REMOTE_CRYPTO_H_
#define HOTJIT_CACHE_REMOTE_CRYPTO_H_

#include <string>
#include <string_view>

namespace hotjit::cache::remote {

void RequireCrypto();

std::string Sha256(std::string_view bytes);
std::string HmacSha256(std::string_view secret, std::string_view bytes);
// Not in hexadecimal, to serve as the next secret.
std::string RawHmacSha256(std::string_view secret, std::string_view bytes);
// Its time does not depend on where the two differ.
bool IsSameSignature(std::string_view left, std::string_view right);

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_CRYPTO_H_
