// HOTJIT_REMOTE and the variables that go with it.
#ifndef HOTJIT_CACHE_REMOTE_SETTINGS_H_
#define HOTJIT_CACHE_REMOTE_SETTINGS_H_

#include <optional>
#include <string>
#include <vector>

namespace hotjit::cache::remote {

// Any of these may hold a credential, so none may be printed.
struct HttpSettings {
  std::string url_prefix;  // an object's name goes between these two
  std::string url_suffix;
  std::vector<std::string> headers;
  std::string certificates;  // a file; empty for the system's
  std::string aws_region;    // empty unless requests are signed as S3 wants them
  std::string aws_key_id;
  std::string aws_secret_key;
  std::string aws_session_token;

  bool operator==(const HttpSettings&) const = default;
};

struct Settings {
  std::string label;      // the address without its credentials, for messages
  std::string directory;  // empty for a server
  HttpSettings http;
  std::string secret;
  bool is_read_only = false;
  double timeout_seconds = 0;

  bool operator==(const Settings&) const = default;
};

// Nothing if no remote is set. A bad value throws std::invalid_argument.
std::optional<Settings> ReadSettings();

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_SETTINGS_H_
