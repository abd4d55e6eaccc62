// The fields that are stored and sent for the structs of protocol.h. It is very slow to compile, so
// only a file whose own message holds one of them includes it.
#ifndef HOTJIT_JIT_CLIENT_PROTOCOL_FIELDS_H_
#define HOTJIT_JIT_CLIENT_PROTOCOL_FIELDS_H_

#include "src/jit/client/serialization.h"

// NOLINTBEGIN(readability-identifier-naming): the JSON library looks for these names
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DLDataType, code, bits, lanes)

template <>
struct nlohmann::adl_serializer<std::optional<hotjit::Record>> {
  template <class Json>
  static void to_json(Json& json, const std::optional<hotjit::Record>& record) {
    if (record) json = *record;
  }
  template <class Json>
  static void from_json(const Json& json, std::optional<hotjit::Record>& record) {
    if (!json.is_null()) record = json.template get<hotjit::Record>();
  }
};

namespace hotjit {

namespace cache {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Environment, tools, roots)
}  // namespace cache

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuToolkit, root, header_root, compiler_library,
                                   builtins_library, runtime_library, assembler_library,
                                   math_bitcode, include_directories, library_directories,
                                   major_version, minor_version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Toolchain, root, gpu, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, request, toolchain, cache_directory, scratch_directory,
                                   working_directory, task, index, lazy_source)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Field, name, bit_offset, bit_width, initial)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Record, size, alignment, fields, name, layout_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Type, kind, dtype, writable, length, elements,
                                                spelling, record)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Parameter, name, type, default_value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ShapeRule, words, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature, name, is_kernel, result, parameters,
                                                method_of, shapes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Binding, signature, wrapper, may_launch, symbol)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TemplateParameter, name, is_type, is_pack,
                                                has_default, default_value, value_type, needs_cast)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Step, name, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Deduction, from, parameter, argument, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Template, name, is_exported, is_defined, unit,
                                                language, is_kernel, place, declaration, parameters,
                                                arguments, deductions, result)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(UsedVariable, id, description, may_write, is_shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Interface, bindings, unbound, helpers, gpu_runtime,
                                                targets, stream_mode, reads_stream_table,
                                                has_foreign_code, templates, unbound_methods,
                                                variables, lacks_lasting_pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KernelInfo, name, symbol, registers, shared_bytes,
                                                spill_bytes, local_bytes, arch, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DeviceImage, arch, offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Description, interface, extra_libraries,
                                                user_libraries, device_compiler, fallback_reason,
                                                kernels, device_images, log, lazy_sources,
                                                eager_order, kernels_of_other_targets, cpu_features)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostic, file, line, column, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, diagnostics, description, inputs,
                                   generated_sources, cache_write_errno, is_last, reused,
                                   missing_parts, late_code)
// NOLINTEND(readability-identifier-naming)

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_PROTOCOL_FIELDS_H_
