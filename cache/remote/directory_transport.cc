#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "cache/files.h"
#include "cache/owner.h"
#include "cache/remote/transport.h"

namespace hotjit::cache::remote {
namespace {

constexpr uint64_t kChunkBytes = 256 << 10;

class DirectoryTransport : public Transport {
 public:
  explicit DirectoryTransport(Settings settings) : settings_(std::move(settings)) {}

  std::optional<std::string> Get(const std::string& name, uint64_t most_bytes,
                                 Progress& progress) override {
    RequireDirectory();
    const std::string path = settings_.directory + "/" + name;
    const std::optional<InputFile> file = InputFile::Open(path);
    if (!file && errno == ENOENT) return std::nullopt;
    if (!file) ThrowErrno("read", path);
    RequireGuarded(path);
    std::string content;
    while (!progress.is_abandoned) {
      const std::string chunk =
          file->Read(content.size(), std::min(kChunkBytes, most_bytes - content.size()));
      if (chunk.empty()) break;
      content += chunk;
      progress.bytes = content.size();
    }
    return content;
  }

  void Put(const std::string& name, const std::string& content, Progress& progress) override {
    RequireDirectory();
    const std::string path = settings_.directory + "/" + name;
    const std::string draft = path + "." + OwnerTag() + "." + std::to_string(gettid()) + ".part";
    try {
      OutputFile file(draft);
      for (uint64_t done = 0; done < content.size(); done += kChunkBytes) {
        file.Write(std::string_view(content).substr(done, kChunkBytes));
        progress.bytes = done + kChunkBytes;
      }
      file.Close();
      // Who may read is the folder's decision, and not that of one writer's umask.
      chmod(draft.c_str(), 0644);
      if (rename(draft.c_str(), path.c_str()) != 0) ThrowErrno("write", path);
    } catch (const std::runtime_error&) {
      unlink(draft.c_str());
      throw;
    }
  }

 private:
  void RequireDirectory() const {
    const std::string& directory = settings_.directory;
    if (!StampOf(directory)) {
      if (settings_.is_read_only) ThrowErrno("read", directory);
      MakeDirectories(directory);
    }
    RequireGuarded(directory);
  }

  static void MakeDirectories(const std::string& path) {
    if (path.empty() || StampOf(path)) return;
    MakeDirectories(ParentOf(path));
    if (mkdir(path.c_str(), 0775) != 0 && errno != EEXIST) ThrowErrno("create", path);
  }

  void RequireGuarded(const std::string& path) const {
    if (settings_.secret.empty() && AnyoneCanWrite(path)) {
      throw std::runtime_error("any user can write to '" + path +
                               "', and entries are code; change that, or set HOTJIT_REMOTE_SECRET");
    }
  }

  Settings settings_;
};

}  // namespace

std::unique_ptr<Transport> MakeDirectoryTransport(const Settings& settings) {
  return std::make_unique<DirectoryTransport>(settings);
}

}  // namespace hotjit::cache::remote
