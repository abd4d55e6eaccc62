#include "cache/remote/settings.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <stdexcept>
#include <string_view>

#include "src/support/environment.h"

namespace hotjit::cache::remote {
namespace {

constexpr std::string_view kAfterScheme = "://";

// The first that is set. Its value goes into a request, where a line break would start a header.
std::string FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    std::string value = EnvironmentVariable(name);
    if (std::ranges::any_of(value, [](unsigned char letter) { return letter < ' '; })) {
      throw std::invalid_argument(name + std::string(" holds a line break or a control character"));
    }
    if (!value.empty()) return value;
  }
  return "";
}

std::string WithFinalSlash(std::string text) {
  while (text.ends_with('/')) text.pop_back();
  return text + "/";
}

// A password may hold any character, so this does not trust the address to be well formed.
std::string WithoutCredentials(const std::string& url) {
  const size_t start = url.find(kAfterScheme) + kAfterScheme.size();
  const size_t end = std::min(url.find_first_of("?#"), url.size());
  const size_t at = url.rfind('@');
  const size_t host = at == std::string::npos ? start : at + 1;
  if (host < start || host > end) return "HOTJIT_REMOTE";
  return url.substr(0, start) + url.substr(host, end - host);
}

// S3 signs the path in exactly this form.
std::string EscapePath(std::string_view path) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string escaped;
  for (const unsigned char letter : path) {
    if ((letter < 128 && std::isalnum(letter) != 0) ||
        std::string_view("-._~/").find(letter) != std::string_view::npos) {
      escaped += static_cast<char>(letter);
    } else {
      escaped += {'%', kDigits[letter / 16], kDigits[letter % 16]};
    }
  }
  return escaped;
}

HttpSettings ForServer(const std::string& url) {
  HttpSettings http;
  const size_t query = std::min(url.find('?'), url.size());
  http.url_prefix = WithFinalSlash(url.substr(0, query));
  http.url_suffix = url.substr(query);
  http.certificates = FirstVariable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  if (const std::string token = FirstVariable({"HOTJIT_REMOTE_TOKEN"}); !token.empty()) {
    http.headers.push_back("Authorization: Bearer " + token);
  }
  return http;
}

void AddAwsCredentials(const std::string& region, HttpSettings& http) {
  http.aws_key_id = FirstVariable({"AWS_ACCESS_KEY_ID"});
  http.aws_secret_key = FirstVariable({"AWS_SECRET_ACCESS_KEY"});
  if (http.aws_key_id.empty() != http.aws_secret_key.empty()) {
    throw std::invalid_argument("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
  }
  if (http.aws_key_id.empty()) return;
  http.aws_region = region;
  http.aws_session_token = FirstVariable({"AWS_SESSION_TOKEN"});
}

HttpSettings ForBucket(const std::string& location) {
  const size_t slash = std::min(location.find('/'), location.size());
  const std::string bucket = location.substr(0, slash);
  if (bucket.empty() || EscapePath(bucket) != bucket) {
    throw std::invalid_argument(
        "HOTJIT_REMOTE names no bucket; expected s3://BUCKET/PREFIX, with the credentials in "
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  std::string region = FirstVariable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = "us-east-1";
  const std::string amazon =
      "s3." + region + (region.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com");
  const std::string endpoint = FirstVariable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  HttpSettings http;
  if (!endpoint.empty()) {
    if (!endpoint.starts_with("http://") && !endpoint.starts_with("https://")) {
      throw std::invalid_argument("AWS_ENDPOINT_URL must start with http:// or https://");
    }
    http.url_prefix = WithFinalSlash(endpoint) + bucket;
  } else if (bucket.find('.') == std::string::npos) {
    http.url_prefix = "https://" + bucket + "." + amazon;
  } else {
    // Amazon's certificate covers only one label before its own name.
    http.url_prefix = "https://" + amazon + "/" + bucket;
  }
  http.url_prefix += WithFinalSlash(EscapePath(location.substr(slash)));
  http.certificates = FirstVariable({"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  AddAwsCredentials(region, http);
  return http;
}

bool IsReadOnly() {
  const std::string value = EnvironmentVariable("HOTJIT_REMOTE_READ_ONLY");
  if (value.empty() || value == "0" || value == "1") return value == "1";
  throw std::invalid_argument("HOTJIT_REMOTE_READ_ONLY is '" + value + "'; expected 0 or 1");
}

}  // namespace

std::optional<Settings> ReadSettings() {
  const std::string address = FirstVariable({"HOTJIT_REMOTE"});
  if (address.empty()) return std::nullopt;
  Settings settings;
  const size_t scheme_end = address.find(kAfterScheme);
  const bool has_scheme = scheme_end != std::string::npos;
  const std::string rest = has_scheme ? address.substr(scheme_end + kAfterScheme.size()) : address;
  if (!has_scheme && !address.starts_with('/') && address.find_first_of(":@?") != address.npos) {
    // It is not quoted, since a mistyped address may hold a password anywhere.
    throw std::invalid_argument(
        "HOTJIT_REMOTE looks like an address, but does not start with s3://, http:// or https://; "
        "for a folder of that name, give its absolute path");
  }
  if (!has_scheme || address.starts_with("file:///")) {
    settings.directory = AbsoluteDirectory(rest);
  } else if (address.starts_with("s3://")) {
    settings.http = ForBucket(rest);
  } else if ((address.starts_with("http://") || address.starts_with("https://")) && !rest.empty()) {
    settings.http = ForServer(address);
  } else {
    throw std::invalid_argument("HOTJIT_REMOTE is '" + WithoutCredentials(address) +
                                "'; expected a folder, or an s3://, http:// or https:// address");
  }
  settings.label = settings.directory.empty() ? WithoutCredentials(address) : settings.directory;
  settings.secret = EnvironmentVariable("HOTJIT_REMOTE_SECRET");
  if (settings.secret.empty() && std::getenv("HOTJIT_REMOTE_SECRET") != nullptr) {
    throw std::invalid_argument("HOTJIT_REMOTE_SECRET is empty; unset it to go without signatures");
  }
  settings.is_read_only = IsReadOnly();
  settings.timeout_seconds = SecondsVariable("HOTJIT_REMOTE_TIMEOUT", 3);
  return settings;
}

}  // namespace hotjit::cache::remote
