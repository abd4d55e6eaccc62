#include "src/jit/module_file/format.h"

#include <hotjit/abi.h>
#include <hotjit/error.h>

#include "cache/bundle.h"
#include "src/jit/client/serialization.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

[[noreturn]] void RefuseFile(const std::string& path, const std::string& flaw) {
  throw Error(Error::Kind::kValue, "'" + path + "' " + flaw);
}

[[noreturn]] void RefuseAsTooNew(const std::string& path) {
  RefuseFile(path, "is a module file from a later version of hotjit");
}

void ReadContents(const nlohmann::json& fields, ModuleFile& file) {
  // A later version lists in "requires" what a reader must understand.
  if (!fields.at("requires").empty() || fields.at("abi") != HOTJIT_ABI_VERSION)
    RefuseAsTooNew(file.path);
  if (const std::string platform = fields.at("platform"); platform != HOTJIT_PLATFORM)
    throw LoadError("'" + file.path + "' is for " + platform + ", and this is " HOTJIT_PLATFORM);
  fields.get_to(file.contents);
  for (size_t i = 0; i < file.libraries.size(); ++i)
    fields.at("places").at(i).get_to(file.libraries[i].places);
}

}  // namespace

void WriteModuleFile(const ModuleFile& file) {
  nlohmann::json fields = file.contents;
  fields["requires"] = nlohmann::json::array();
  fields["abi"] = HOTJIT_ABI_VERSION;
  fields["platform"] = HOTJIT_PLATFORM;
  cache::BundleWriter writer(file.path, cache::kModuleFile);
  for (const SavedLibrary& library : file.libraries) {
    writer.Add(cache::Record::kEntry, cache::Encode(*library.entry));
    fields["places"].push_back(library.places);
  }
  writer.Add(cache::Record::kContents, ToMessagePack(fields));
  writer.Finish();
}

ModuleFile ReadModuleFile(const std::string& path) try {
  RefuseNul("the module file's path", path);
  const std::optional<cache::InputFile> opened = cache::InputFile::Open(path);
  if (!opened) cache::ThrowErrno("read", path);
  ModuleFile file = {AbsolutePath(path), {}, {}};
  std::string contents;
  cache::KeyBuilder identity;
  cache::ReadRecords(
      *opened, cache::kModuleFile, [&](cache::Record type, const std::string& bytes) {
        if (type == cache::Record::kContents) contents = bytes;
        if (type != cache::Record::kEntry) return;
        identity.Add("library", cache::Digest::Of(bytes).Hex());
        std::optional<cache::Manifest> manifest = cache::ParseManifest(bytes);
        if (!manifest) RefuseAsTooNew(path);
        file.libraries.push_back(
            {std::make_shared<cache::Entry>(cache::DecodeEntry(bytes, std::move(*manifest))), {}});
      });
  ReadContents(FromMessagePack(contents), file);
  file.identity = identity.Add("module", file.contents.fingerprint).Finish();
  const auto is_missing = [&](const auto& variant) {
    return variant.second.library >= file.libraries.size();
  };
  if (file.libraries.empty() || std::ranges::any_of(file.contents.variants, is_missing))
    RefuseFile(path, "is damaged: a library is missing");
  return file;
} catch (const nlohmann::json::exception&) {
  RefuseFile(path, "is damaged: its table of contents cannot be read");
} catch (const std::invalid_argument& flaw) {
  throw Error(Error::Kind::kValue, flaw.what());
}

}  // namespace hotjit
