// Amazon's Signature Version 4. libcurl has it too, but gets it wrong before release 7.86.
#ifndef HOTJIT_CACHE_REMOTE_S3_SIGNATURE_H_
#define HOTJIT_CACHE_REMOTE_S3_SIGNATURE_H_

#include <string>
#include <string_view>
#include <vector>

#include "cache/remote/settings.h"

namespace hotjit::cache::remote {

// The header lines that authorise a request for `url`, whose path must be escaped as S3 wants it.
std::vector<std::string> SignForS3(const HttpSettings& settings, const std::string& method,
                                   const std::string& url, std::string_view body);

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_S3_SIGNATURE_H_
