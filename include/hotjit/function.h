// Calling a module's functions and launching its kernels from C++.
#ifndef HOTJIT_FUNCTION_H_
#define HOTJIT_FUNCTION_H_

#include <hotjit/call.h>
#include <hotjit/export.h>
#include <hotjit/signature.h>
#include <hotjit/values.h>

#include <initializer_list>
#include <type_traits>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming): the vendors' names
struct CUstream_st;
struct ihipStream_t;
// NOLINTEND(readability-identifier-naming)

namespace hotjit {
namespace detail {

// For a class.
template <class T>
inline constexpr bool kHasDType =
    kIsComplex<T> || kIsOneOf<T, __nv_fp8_e4m3, __nv_fp8_e5m2, __nv_fp8_e8m0, __hip_fp8_e4m3,
                              __hip_fp8_e5m2, __hip_fp8_e4m3_fnuz, __hip_fp8_e5m2_fnuz>;

template <class T>
inline constexpr int kRankOf = 0;
template <class T, int kRank>
inline constexpr int kRankOf<Accessor<T, kRank>> = kRank;

template <class T, class = void>
inline constexpr bool kIsSpan = false;
template <class T>
inline constexpr bool
    kIsSpan<T, std::void_t<decltype(T::extent), decltype(std::declval<T>().size_bytes())>> = true;

// Whether a T points into a string that someone else owns.
template <class T>
inline constexpr bool kBorrowsText = std::is_same_v<std::remove_cv_t<T>, const char*> ||
                                     std::is_same_v<std::remove_cv_t<T>, std::string_view>;
template <template <class...> class Container, class... Items>
inline constexpr bool kBorrowsText<Container<Items...>> =
    std::is_same_v<Container<Items...>, std::string_view> || (kBorrowsText<Items> || ...);
template <class T, size_t kLength>
inline constexpr bool kBorrowsText<std::array<T, kLength>> = kBorrowsText<T>;

template <class T>
Type Describe();

template <class T, size_t... kIndices>
std::vector<Type> DescribeElements(std::index_sequence<kIndices...> /*all*/) {
  return {Describe<std::remove_cv_t<std::tuple_element_t<kIndices, T>>>()...};
}

template <class Pointee>
Type DescribeData() {
  using Bare = std::remove_cv_t<Pointee>;
  Type type;
  type.kind = Type::Kind::kPointer;
  type.writable = !std::is_const_v<Pointee>;
  if constexpr (kIsBytes<Bare> && !kHasDType<Bare>) {
    type.record = Record{sizeof(Bare), alignof(Bare)};
  } else {
    type.dtype = DTypeOf<Bare>();
  }
  return type;
}

template <class Pointee>
Type DescribePointer() {
  using Bare = std::remove_cv_t<Pointee>;
  Type type;
  if constexpr (std::is_same_v<Pointee, const char>) {
    type.kind = Type::Kind::kCString;
  } else if constexpr (std::is_same_v<Bare, DLTensor>) {
    type.kind = Type::Kind::kDLTensor;
  } else if constexpr (std::is_same_v<Bare, CUstream_st> || std::is_same_v<Bare, ihipStream_t>) {
    type.kind = Type::Kind::kStream;
  } else if constexpr (std::is_void_v<Bare>) {
    type.kind = Type::Kind::kOpaque;
    type.writable = !std::is_const_v<Pointee>;
  } else {
    type = DescribeData<Pointee>();
  }
  return type;
}

template <class T>
Type Describe() {
  Type type;
  if constexpr (std::is_void_v<T>) {
    type.kind = Type::Kind::kVoid;
  } else if constexpr (std::is_null_pointer_v<T>) {
    type = DescribePointer<void>();
  } else if constexpr (std::is_pointer_v<T>) {
    type = DescribePointer<std::remove_pointer_t<T>>();
  } else if constexpr (std::is_same_v<T, Tensor>) {
    type.kind = Type::Kind::kTensor;
  } else if constexpr (std::is_same_v<T, DLDataType>) {
    type.kind = Type::Kind::kDataType;
  } else if constexpr (std::is_same_v<T, DLDevice>) {
    type.kind = Type::Kind::kDevice;
  } else if constexpr (kIsString<T>) {
    type.kind = Type::Kind::kString;
  } else if constexpr (kIsA<T, std::optional> || kIsA<T, std::vector>) {
    type.kind = kIsA<T, std::vector> ? Type::Kind::kVector : Type::Kind::kOptional;
    type.elements = {Describe<typename T::value_type>()};
  } else if constexpr (kIsStdArray<T>) {
    type.kind = Type::Kind::kArray;
    type.length = std::tuple_size_v<T>;
    type.elements = {Describe<typename T::value_type>()};
  } else if constexpr (kIsTupleLike<T>) {
    type.kind = Type::Kind::kTuple;
    type.elements = DescribeElements<T>(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (kRankOf<T> != 0 || kIsSpan<T>) {
    type.kind = kIsSpan<T> ? Type::Kind::kSpan : Type::Kind::kAccessor;
    type.length = kRankOf<T>;
    if constexpr (kIsSpan<T>) type.length = static_cast<int64_t>(T::extent);
    type.elements = {DescribeData<std::remove_pointer_t<decltype(std::declval<T>().data())>>()};
    type.record = Record{sizeof(T), alignof(T)};
  } else if constexpr (kIsBytes<T> && !kHasDType<T>) {
    static_assert(std::is_trivially_destructible_v<T>,
                  "only a class that can be copied as bytes can be passed");
    type.kind = Type::Kind::kBlock;
    type.record = Record{sizeof(T), alignof(T)};
  } else {
    static_assert(!kIsComplex<T>, "a complex number cannot be passed by value");
    type.dtype = DTypeOf<T>();
    const bool is_integer = std::is_integral_v<T> || std::is_enum_v<T>;
    type.kind = is_integer ? Type::Kind::kInteger : Type::Kind::kReal;
    if (std::is_same_v<T, bool>) type.kind = Type::Kind::kBool;
  }
  return type;
}

// Throws Error unless `target` is a host function with this result and these parameters.
HOTJIT_API void CheckSignature(const Export& target, const Type& result,
                               std::initializer_list<Type> parameters);
HOTJIT_API HotjitValue CallFunction(Call& call, const HotjitValue* arguments);
// Converts each value from its type in `types` to that of the kernel's parameter.
HOTJIT_API void LaunchKernel(Call& call, const std::vector<Type>& types, const HotjitValue* values);

template <class... Arguments>
HotjitValue* Pack(Call& call, const Arguments&... arguments) {
  HotjitValue* values = call.NewValues(sizeof...(Arguments));
  [[maybe_unused]] HotjitValue* next = values;
  (Write<std::decay_t<const Arguments>>(call.handle(), next++, arguments), ...);
  return values;
}

}  // namespace detail

template <class FunctionType>
class Function;

template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
  static_assert(!detail::kBorrowsText<Result>, "a returned string is a copy: ask for std::string");

 public:
  // Throws Error if the function has another signature.
  explicit Function(const Export& target) : target_(&target) {
    detail::CheckSignature(target, detail::Describe<Result>(),
                           {detail::Describe<std::decay_t<Parameters>>()...});
  }

  Result operator()(const std::decay_t<Parameters>&... arguments) const {
    Call call(*target_);
    [[maybe_unused]] const HotjitValue result =
        detail::CallFunction(call, detail::Pack(call, arguments...));
    if constexpr (!std::is_void_v<Result>) return detail::Read<Result>(result);
  }

 private:
  const Export* target_;
};

class HOTJIT_API Kernel {
 public:
  // Throws Error if `target` is not a kernel.
  explicit Kernel(const Export& target);

  // Numbers are converted to the kernel's parameter types, and a Tensor stands for a pointer, a
  // span or an Accessor.
  template <class... Arguments>
  void Launch(Dim3 grid, Dim3 block, const Arguments&... arguments) const {
    LaunchWith(LaunchConfig{grid, block}, arguments...);
  }

  // Not an overload of Launch, because `{2, 3}` would be both a grid and a whole configuration.
  template <class... Arguments>
  void LaunchWith(const LaunchConfig& config, const Arguments&... arguments) const {
    // Never destroyed, since another thread may launch while the process exits.
    static const auto& kTypes =
        *new std::vector<Type>{detail::Describe<std::decay_t<Arguments>>()...};
    Call call(*target_, nullptr, &config);
    detail::LaunchKernel(call, kTypes, detail::Pack(call, arguments...));
  }

 private:
  const Export* target_;
};

}  // namespace hotjit

#endif  // HOTJIT_FUNCTION_H_
