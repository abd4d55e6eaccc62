#include <curl/curl.h>
#include <fcntl.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "cache/kept_descriptor.h"
#include "cache/remote/exit_delay.h"
#include "cache/remote/s3_signature.h"
#include "cache/remote/system_library.h"
#include "cache/remote/transport.h"
#include "src/support/made_once.h"

// curl.h defines macros of these names, which would hide the functions that are loaded at run time.
#undef curl_easy_getinfo
#undef curl_easy_setopt

namespace hotjit::cache::remote {
namespace {

constexpr uint64_t kMostErrorBytes = 16 << 10;

struct CurlApi {
  CurlApi() {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
      throw std::runtime_error("libcurl cannot start");
    }
    ExitDelay::ComeBeforeLoadedLibraries();
  }

  SystemLibrary library{"libcurl.so.4", "libcurl-gnutls.so.4"};
  HOTJIT_IMPORT(library, curl_global_init);
  HOTJIT_IMPORT(library, curl_easy_init);
  HOTJIT_IMPORT(library, curl_easy_reset);
  HOTJIT_IMPORT(library, curl_easy_setopt);
  HOTJIT_IMPORT(library, curl_easy_perform);
  HOTJIT_IMPORT(library, curl_easy_getinfo);
  HOTJIT_IMPORT(library, curl_easy_strerror);
  HOTJIT_IMPORT(library, curl_easy_cleanup);
  HOTJIT_IMPORT(library, curl_slist_append);
  HOTJIT_IMPORT(library, curl_slist_free_all);
};

const CurlApi& Curl() {
  return MadeOnce([] { return CurlApi(); });
}

struct Release {
  void operator()(CURL* handle) const { Curl().curl_easy_cleanup(handle); }
  void operator()(curl_slist* list) const { Curl().curl_slist_free_all(list); }
};
using Handle = std::unique_ptr<CURL, Release>;
using HeaderList = std::unique_ptr<curl_slist, Release>;

template <class Value>
void Set(const Handle& handle, CURLoption option, Value value) {
  const CURLcode code = Curl().curl_easy_setopt(handle.get(), option, value);
  if (code != CURLE_OK) throw std::runtime_error(Curl().curl_easy_strerror(code));
}

struct Response {
  long status = 0;
  std::string body;
  uint64_t most_bytes = 0;
  bool is_cut = false;
};

size_t KeepBody(char* data, size_t /*one*/, size_t size, void* context) {
  Response& response = *static_cast<Response*>(context);
  const size_t kept = std::min<uint64_t>(size, response.most_bytes - response.body.size());
  response.body.append(data, kept);
  response.is_cut = kept < size;
  return kept;
}

int NoteProgress(void* context, curl_off_t /*to_receive*/, curl_off_t received,
                 curl_off_t /*to_send*/, curl_off_t sent) {
  Progress& progress = *static_cast<Progress*>(context);
  progress.bytes = received + sent;
  return progress.is_abandoned || ExitDelay::IsExiting() ? 1 : 0;
}

int CloseOnExec(void* /*context*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return CURL_SOCKOPT_OK;
}

// A server may echo credentials, so only an error that is known by name is taken from its answer.
[[noreturn]] void ThrowRefusal(const Response& response) {
  std::string message = "the server answered with status " + std::to_string(response.status);
  for (const std::string code :
       {"AccessDenied", "AuthorizationHeaderMalformed", "ExpiredToken", "InvalidAccessKeyId",
        "InvalidToken", "NoSuchBucket", "PermanentRedirect", "RequestTimeTooSkewed",
        "SignatureDoesNotMatch", "SlowDown"}) {
    if (response.body.find("<Code>" + code + "<") != std::string::npos) message += ", " + code;
  }
  throw std::runtime_error(message);
}

class HttpTransport : public Transport {
 public:
  explicit HttpTransport(HttpSettings settings) : settings_(std::move(settings)) {}

  std::optional<std::string> Get(const std::string& name, uint64_t most_bytes,
                                 Progress& progress) override {
    Response response = Send(name, nullptr, std::max(most_bytes, kMostErrorBytes), progress);
    if (response.status == 404 && response.body.find("<Code>NoSuchBucket<") == std::string::npos) {
      return std::nullopt;
    }
    if (response.status != 200) ThrowRefusal(response);
    response.body.resize(std::min<uint64_t>(response.body.size(), most_bytes));
    return std::move(response.body);
  }

  void Put(const std::string& name, const std::string& content, Progress& progress) override {
    const Response response = Send(name, &content, kMostErrorBytes, progress);
    if (response.status / 100 != 2) ThrowRefusal(response);
  }

 private:
  // A handle whose connection is still open.
  struct Idle {
    Handle handle;
    DescriptorIdentity socket;
  };

  Handle TakeHandle() {
    const std::lock_guard lock(mutex_);
    for (; !idle_.empty(); idle_.pop_back()) {
      if (idle_.back().socket.still_holds()) break;
      // The program has closed the socket, and libcurl would use and close whatever has its number.
      std::ignore = idle_.back().handle.release();
    }
    if (idle_.empty()) idle_.push_back({Handle(Curl().curl_easy_init()), DescriptorIdentity()});
    Handle handle = std::move(idle_.back().handle);
    idle_.pop_back();
    if (handle == nullptr) throw std::runtime_error("libcurl cannot start");
    return handle;
  }

  void KeepIfConnected(Handle handle) {
    curl_socket_t socket = CURL_SOCKET_BAD;
    Curl().curl_easy_getinfo(handle.get(), CURLINFO_ACTIVESOCKET, &socket);
    if (socket == CURL_SOCKET_BAD) return;
    Curl().curl_easy_reset(handle.get());
    const std::lock_guard lock(mutex_);
    idle_.push_back({std::move(handle), DescriptorIdentity(socket)});
  }

  HeaderList MakeHeaders(const std::string& url, const std::string* upload) const {
    std::vector<std::string> lines = settings_.headers;
    if (!settings_.aws_region.empty()) {
      lines = upload == nullptr ? SignForS3(settings_, "GET", url, "")
                                : SignForS3(settings_, "PUT", url, *upload);
    }
    if (upload != nullptr) lines.emplace_back("Content-Type: application/octet-stream");
    lines.emplace_back("Expect:");  // some servers never answer it
    HeaderList list;
    for (const std::string& line : lines) {
      list.reset(Curl().curl_slist_append(list.release(), line.c_str()));
    }
    return list;
  }

  Response Send(const std::string& name, const std::string* upload, uint64_t most_bytes,
                Progress& progress) {
    const std::string url = settings_.url_prefix + name + settings_.url_suffix;
    const HeaderList headers = MakeHeaders(url, upload);
    const ExitDelay delay;
    Response response;
    response.most_bytes = most_bytes;
    Handle handle = TakeHandle();
    Set(handle, CURLOPT_URL, url.c_str());
    // The path must be the one that was signed.
    if (!settings_.aws_region.empty()) Set(handle, CURLOPT_PATH_AS_IS, 1L);
    Set(handle, CURLOPT_USERAGENT, "hotjit");
    Set(handle, CURLOPT_HTTPHEADER, headers.get());
    Set(handle, CURLOPT_NOSIGNAL, 1L);
    Set(handle, CURLOPT_SOCKOPTFUNCTION, CloseOnExec);
    Set(handle, CURLOPT_WRITEFUNCTION, KeepBody);
    Set(handle, CURLOPT_WRITEDATA, &response);
    Set(handle, CURLOPT_NOPROGRESS, 0L);
    Set(handle, CURLOPT_XFERINFOFUNCTION, NoteProgress);
    Set(handle, CURLOPT_XFERINFODATA, &progress);
    if (upload != nullptr) {
      Set(handle, CURLOPT_CUSTOMREQUEST, "PUT");
      Set(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(upload->size()));
      Set(handle, CURLOPT_POSTFIELDS, upload->data());
    }
    if (!settings_.certificates.empty())
      Set(handle, CURLOPT_CAINFO, settings_.certificates.c_str());

    const CURLcode code = Curl().curl_easy_perform(handle.get());
    // Its longer message may quote the address.
    if (code != CURLE_OK && !response.is_cut) {
      throw std::runtime_error(Curl().curl_easy_strerror(code));
    }
    Curl().curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &response.status);
    KeepIfConnected(std::move(handle));
    return response;
  }

  HttpSettings settings_;
  std::mutex mutex_;
  std::vector<Idle> idle_;
};

}  // namespace

std::unique_ptr<Transport> MakeHttpTransport(const HttpSettings& settings) {
  Curl();
  return std::make_unique<HttpTransport>(settings);
}

}  // namespace hotjit::cache::remote
