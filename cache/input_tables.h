// The files and folders of an entry's inputs, as bytes. There are hundreds, and as MessagePack they
// would take longer to read than all the rest of a hit.
#ifndef HOTJIT_CACHE_INPUT_TABLES_H_
#define HOTJIT_CACHE_INPUT_TABLES_H_

#include <optional>
#include <string>
#include <string_view>

#include "cache/inputs.h"

namespace hotjit::cache {

// Leaves out the tools.
std::string PackTables(const Inputs& inputs);

// Reads the tables at the front of `bytes`, and returns what follows. Nothing if they are not
// whole.
std::optional<std::string_view> UnpackTables(std::string_view bytes, Inputs& inputs);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_INPUT_TABLES_H_
