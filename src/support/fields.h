// Lists a struct's fields once, for all the code that must treat each of them.
#ifndef HOTJIT_SUPPORT_FIELDS_H_
#define HOTJIT_SUPPORT_FIELDS_H_

#include <concepts>
#include <type_traits>

namespace hotjit {

// Defines ForEachField(value, visit), which calls visit("name", value.name) for each field. The
// structured binding makes it a compile error to leave a field out of the list.
#define HOTJIT_FIELDS(Type, ...)                           \
  template <class Self, class Visit>                       \
    requires std::same_as<std::remove_const_t<Self>, Type> \
  void ForEachField(Self& self, const Visit& visit) {      \
    [[maybe_unused]] auto& [__VA_ARGS__] = self;           \
    HOTJIT_RESCAN(HOTJIT_VISIT_FIELDS(__VA_ARGS__))        \
  }

// A macro cannot expand itself. So HOTJIT_VISIT_FIELDS handles one field and leaves a call for the
// rest unexpanded, and HOTJIT_RESCAN has the preprocessor go over the result some 80 times.
#define HOTJIT_VISIT_FIELDS(field, ...) \
  visit(#field, self.field);            \
  __VA_OPT__(HOTJIT_VISIT_LATER HOTJIT_PARENTHESES(__VA_ARGS__))
#define HOTJIT_VISIT_LATER() HOTJIT_VISIT_FIELDS
#define HOTJIT_PARENTHESES ()
#define HOTJIT_RESCAN(...) \
  HOTJIT_RESCAN2(HOTJIT_RESCAN2(HOTJIT_RESCAN2(HOTJIT_RESCAN2(__VA_ARGS__))))
#define HOTJIT_RESCAN2(...) \
  HOTJIT_RESCAN1(HOTJIT_RESCAN1(HOTJIT_RESCAN1(HOTJIT_RESCAN1(__VA_ARGS__))))
#define HOTJIT_RESCAN1(...) \
  HOTJIT_RESCAN0(HOTJIT_RESCAN0(HOTJIT_RESCAN0(HOTJIT_RESCAN0(__VA_ARGS__))))
#define HOTJIT_RESCAN0(...) __VA_ARGS__

struct IgnoreField {
  void operator()(const char* /*name*/, const auto& /*field*/) const {}
};

template <class Type>
concept HasFields = requires(Type& value) { ForEachField(value, IgnoreField()); };

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_FIELDS_H_
