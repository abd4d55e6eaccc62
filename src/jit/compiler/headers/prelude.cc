#include "src/jit/compiler/headers/prelude.h"

#include <array>

#include "src/jit/client/serialization.h"
#include "src/jit/compiler/frontend/file_system.h"

namespace hotjit::compiler {
namespace {

// They lie one after another in the entry's attachments.
template <class Bytes>
auto AttachmentsOf(PreludeParts<Bytes>& parts) {
  return std::array{&parts.source,      &parts.facts,          &parts.included_names,
                    &parts.user_tokens, &parts.support_object, &parts.support_symbols};
}

}  // namespace

// An entry hits only for the compiler that wrote it, so there is no older layout to read.
Prelude::Prelude(std::shared_ptr<const cache::MappedEntry> stored,
                 std::shared_ptr<const Prelude> parent)
    : stored(std::move(stored)), parent(std::move(parent)) {
  cache::EntryParts parts = this->stored->parts();
  const nlohmann::json description = FromMessagePack(parts.description);
  precompiled = parts.payload;
  description.at("macros").get_to(macros);
  description.at("changes_all_code").get_to(changes_all_code);
  auto size = description.at("sizes").begin();
  for (std::string_view* attachment : AttachmentsOf(*this)) {
    *attachment = parts.attachments.substr(0, *size++);
    parts.attachments.remove_prefix(attachment->size());
  }
}

bool Prelude::ChainHas(Fact fact, llvm::StringRef name) const {
  return Has(fact, name) || (parent != nullptr && parent->ChainHas(fact, name));
}

std::vector<const Prelude*> Prelude::Chain() const {
  std::vector<const Prelude*> chain;
  if (parent != nullptr) chain = parent->Chain();
  chain.push_back(this);
  return chain;
}

cache::Entry ToEntry(PreludeParts<std::string> parts) {
  cache::Entry entry;
  entry.payload = std::move(parts.precompiled);
  std::vector<size_t> sizes;
  for (const std::string* attachment : AttachmentsOf(parts)) {
    sizes.push_back(attachment->size());
    entry.attachments += *attachment;
  }
  entry.description = ToMessagePack(
      {{"macros", parts.macros}, {"changes_all_code", parts.changes_all_code}, {"sizes", sizes}});
  return entry;
}

llvm::SmallVector<llvm::StringRef, 0> SplitNames(std::string_view list) {
  llvm::SmallVector<llvm::StringRef, 0> names;
  llvm::StringRef(list).split(names, '\0', -1, /*KeepEmpty=*/false);
  return names;
}

std::string PathOfPrelude(size_t depth) { return kPreludePrefix + std::to_string(depth) + ".pch"; }

std::string PathOfPreludeSource(size_t depth) {
  return kPreludePrefix + std::to_string(depth) + ".h";
}

}  // namespace hotjit::compiler
