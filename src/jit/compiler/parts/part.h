// A part is what compiles by itself: one unit, or all of the GPU units of relocatable code.
#ifndef HOTJIT_JIT_COMPILER_PARTS_PART_H_
#define HOTJIT_JIT_COMPILER_PARTS_PART_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_link.h"
#include "src/jit/compiler/exports/export_table.h"
#include "src/jit/compiler/host/host_objects.h"
#include "src/jit/compiler/streams/instrument.h"
#include "src/jit/compiler/variants/isolation.h"

namespace hotjit::compiler {

// What a part's code depends on in the module's other parts. It is first built on a guess. That is
// seldom wrong, and the part is then built again.
struct Surroundings {
  CallContext calls;
  std::set<std::string> declarations_to_wrap;
};
HOTJIT_FIELDS(Surroundings, calls, declarations_to_wrap)

struct PartPlan {
  Job job;                // with only its units, and only the flags that can change them
  std::string tag;        // as in Session
  size_t first_unit = 0;  // among the module's
  std::optional<Surroundings> surroundings = {};  // nothing, to guess them

  // The instantiations that it exports if it has their templates. Only the first part has any.
  std::vector<std::string> instantiations = {};
  // If a build that woke dormant code has failed, its first error. That code is then left out.
  std::string dormant_error = {};

  // Whether it has all of the user's units, and so needs no guess.
  bool is_alone() const { return tag.empty(); }
  bool is_ours() const { return job.request.units[0].is_ours(); }
  std::string Name() const;
  std::string Key() const;
};

// GPU sources come first.
std::vector<PartPlan> PlanParts(const Job& job);

// All that the link needs of a part.
struct Part {
  HostObjects host;
  std::vector<std::string> device_objects;
  std::vector<DeviceSummary> device_code;
  std::vector<NamedText> lazy_sources;  // as in Description
  ExportTable exports;
  CallGraph calls;
  CallContext context;  // that it was built for
  StreamUse streams;
  std::vector<NamedText> generated_sources;
  std::string log;
  Isolation isolation;                // only for a variant
  bool has_lasting_pointers = false;  // a variable of its own can hold a pointer
};
HOTJIT_FIELDS(Part, host, device_objects, device_code, lazy_sources, exports, calls, context,
              streams, generated_sources, log, isolation, has_lasting_pointers)

std::string EncodePart(const Part& part);
Part DecodePart(std::string_view bytes);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PARTS_PART_H_
