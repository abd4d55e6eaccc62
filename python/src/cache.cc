#include "python/src/cache.h"

#include <hotjit/cache.h>

#include "python/src/errors.h"
#include "python/src/gil.h"

namespace hotjit::python {
namespace {

template <class Work>
auto RunWithoutGil(Work work) {
  const WithoutGil released;
  return work();
}

nb::dict ToDict(const CacheEntry& entry) {
  nb::dict fields;
  fields["key"] = ToStr(entry.key);
  fields["name"] = ToStr(entry.name);
  fields["kind"] = ToStr(entry.kind);
  fields["origin"] = ToStr(entry.origin);
  fields["path"] = ToStr(entry.path);
  fields["size"] = entry.size;
  fields["hits"] = entry.hits;
  fields["build_seconds"] = entry.build_seconds;
  fields["created"] = static_cast<double>(entry.created_ns) / 1e9;
  fields["last_used"] = static_cast<double>(entry.last_used_ns) / 1e9;
  return fields;
}

nb::dict ToDict(const CacheEntryInputs& inputs) {
  nb::dict tools;
  for (const auto& [tool, identity] : inputs.tools) tools[ToStr(tool)] = ToStr(identity);
  nb::dict fields;
  nb::dict flags;
  for (const auto& [kind, words] : inputs.flags) flags[ToStr(kind)] = ToList(words);
  fields["sources"] = ToList(inputs.sources);
  fields["targets"] = ToList(inputs.targets);
  fields["flags"] = flags;
  fields["functions"] = ToList(inputs.functions);
  fields["settings"] = ToList(inputs.settings);
  fields["tools"] = tools;
  fields["user_files"] = ToList(inputs.user_files);
  fields["toolchain_files"] = ToList(inputs.toolchain_files);
  fields["absent_files"] = ToList(inputs.absent_files);
  return fields;
}

nb::dict ToDict(const CacheStats& stats) {
  nb::dict reasons;
  int64_t misses = 0;
  for (const auto& [reason, count] : stats.misses_by_reason) {
    reasons[ToStr(reason)] = count;
    misses += count;
  }
  nb::dict fields;
  fields["modules"] = stats.modules;
  fields["preludes"] = stats.preludes;
  fields["size"] = stats.size;
  fields["size_limit"] = stats.size_limit;
  fields["hits"] = stats.hits;
  fields["misses"] = misses;
  fields["misses_by_reason"] = reasons;
  fields["evictions"] = stats.evictions;
  fields["seconds_saved"] = stats.seconds_saved;
  return fields;
}

nb::dict ToDict(const CacheReport& report) {
  nb::dict fields;
  fields["entries"] = report.entries;
  fields["size"] = report.size;
  fields["problems"] = ToList(report.problems);
  return fields;
}

template <auto kMethod>
nb::dict CallForDict(const Cache& cache) {
  return ToDict(RunWithoutGil([&] { return (cache.*kMethod)(); }));
}

template <auto kMethod>
nb::dict CallWithText(const Cache& cache, const nb::str& argument) {
  const std::string text = ToBytes(argument);
  return ToDict(RunWithoutGil([&] { return (cache.*kMethod)(text); }));
}

}  // namespace

void DefineCache(nb::module_& module) {
  nb::class_<Cache>(module, "Cache")
      .def(nb::init<>())
      .def_prop_ro("directory", [](const Cache& self) { return ToStr(self.directory()); })
      .def("find_fault", [](const Cache& self) { return ToStr(self.FindFault()); })
      .def("entries",
           [](const Cache& self) {
             nb::list entries;
             for (const CacheEntry& entry : RunWithoutGil([&] { return self.List(); })) {
               entries.append(ToDict(entry));
             }
             return entries;
           })
      .def_static("inputs_of",
                  [](const nb::str& path) {
                    CacheEntry entry;
                    entry.path = ToBytes(path);
                    return ToDict(Cache::InputsOf(entry));
                  })
      .def("stats", CallForDict<&Cache::Stats>)
      .def("verify", CallForDict<&Cache::Verify>)
      .def("prune", CallWithText<&Cache::Prune>)
      .def("remove",
           [](const Cache& self, const nb::list& keys) {
             const std::vector<std::string> wanted = ToStrings(keys);
             return ToDict(RunWithoutGil([&] { return self.Remove(wanted); }));
           })
      .def("clear", CallForDict<&Cache::Clear>)
      .def("import_bundle", CallWithText<&Cache::Import>)
      .def("export_bundle", [](const Cache& self, const nb::str& file, const nb::list& keys) {
        const std::string path = ToBytes(file);
        const std::vector<std::string> wanted = ToStrings(keys);
        return ToDict(RunWithoutGil([&] { return self.Export(path, wanted); }));
      });
}

}  // namespace hotjit::python
