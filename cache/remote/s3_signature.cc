#include "cache/remote/s3_signature.h"

#include <array>
#include <ctime>
#include <map>

#include "cache/remote/crypto.h"

namespace hotjit::cache::remote {
namespace {

constexpr const char* kAlgorithm = "AWS4-HMAC-SHA256";

// "20240131T235959Z"
std::string Timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
  return text.data();
}

// With its port, unless that is the scheme's own, which proxies leave out.
std::string HostOf(const std::string& url, size_t begin, size_t end) {
  std::string host = url.substr(begin, end - begin);
  host.erase(0, host.rfind('@') + 1);
  if (host.ends_with(url.starts_with("https:") ? ":443" : ":80")) host.erase(host.rfind(':'));
  return host;
}

}  // namespace

std::vector<std::string> SignForS3(const HttpSettings& settings, const std::string& method,
                                   const std::string& url, std::string_view body) {
  const size_t host = url.find("://") + 3;
  const size_t path = url.find('/', host);
  const std::string time = Timestamp();
  const std::string body_hash = Sha256(body);
  std::map<std::string, std::string> headers = {
      {"host", HostOf(url, host, path)}, {"x-amz-content-sha256", body_hash}, {"x-amz-date", time}};
  if (!settings.aws_session_token.empty())
    headers["x-amz-security-token"] = settings.aws_session_token;

  std::vector<std::string> lines;
  std::string names;
  std::string request = method + "\n" + url.substr(path) + "\n\n";
  for (const auto& [name, value] : headers) {
    lines.push_back(name + ": " + value);
    names += (names.empty() ? "" : ";") + name;
    request += name + ":" + value + "\n";
  }
  request += "\n" + names + "\n" + body_hash;

  std::string key = "AWS4" + settings.aws_secret_key;
  std::string scope;
  for (const std::string& part : {time.substr(0, time.find('T')), settings.aws_region,
                                  std::string("s3"), std::string("aws4_request")}) {
    key = RawHmacSha256(key, part);
    scope += (scope.empty() ? "" : "/") + part;
  }
  const std::string signature =
      HmacSha256(key, kAlgorithm + ("\n" + time) + "\n" + scope + "\n" + Sha256(request));
  lines.push_back(std::string("Authorization: ") + kAlgorithm +
                  " Credential=" + settings.aws_key_id + "/" + scope + ", SignedHeaders=" + names +
                  ", Signature=" + signature);
  return lines;
}

}  // namespace hotjit::cache::remote
