// Moves C++ values in and out of HotjitValue. A generated wrapper casts plain scalars and pointers
// itself. Classes, the elements of containers and all of a C++ caller's values come through here.
#ifndef HOTJIT_VALUES_H_
#define HOTJIT_VALUES_H_

#include <hotjit/abi.h>
#include <hotjit/tensor.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace hotjit::detail {

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T>
inline constexpr bool kIsStdArray = false;
template <class T, size_t kLength>
inline constexpr bool kIsStdArray<std::array<T, kLength>> = true;

template <class T>
inline constexpr bool kIsTupleLike = kIsA<T, std::tuple> || kIsA<T, std::pair> || kIsStdArray<T>;

// A class that is no number, and that none of the other cases has taken.
template <class T>
inline constexpr bool kIsBytes =
    (std::is_class_v<T> || std::is_union_v<T>) && !std::is_same_v<T, __half> && !kIsBFloat16<T>;

// These three are known by their members, so that no source need read <memory> or <functional>.
template <class T, class = void>
inline constexpr bool kIsUniquePointer = false;
template <class T>
inline constexpr bool kIsUniquePointer<T, std::void_t<typename T::deleter_type>> =
    !std::is_trivially_copyable_v<T>;
template <class T, class = void>
inline constexpr bool kIsSharedPointer = false;
template <class T>
inline constexpr bool kIsSharedPointer<T, std::void_t<typename T::weak_type>> =
    !std::is_trivially_copyable_v<T>;
template <class T>
inline constexpr bool kIsFunction = false;
template <template <class> class Function, class Result, class... Parameters>
inline constexpr bool kIsFunction<Function<Result(Parameters...)>> =
    !std::is_trivially_copyable_v<Function<Result(Parameters...)>>;

template <template <class> class Pointer, class Class>
Pointer<const void> Untyped(const Pointer<Class>& pointer) {
  return pointer;
}

// A counted reference to an object or a callback. It has the form of a tensor with no axes, which
// calls and modules already know how to keep alive.
HOTJIT_API Tensor MakeHandle(const void* address, void* owner, void (*release_owner)(void*));

template <class Owner>
void WriteObject(HotjitCall* call, HotjitValue* slot, Owner owner) {
  slot->pointer = nullptr;
  if (owner == nullptr) return;
  const void* address = owner.get();
  const auto release = [](void* held) { delete static_cast<Owner*>(held); };
  HotjitStoreTensor(call, slot, MakeHandle(address, new Owner(std::move(owner)), release).object());
}

template <class T>
inline constexpr bool kIsString =
    std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

template <class T>
inline constexpr bool kIsDLTensor =
    std::is_same_v<T, DLTensor*> || std::is_same_v<T, const DLTensor*>;

template <class T>
T Read(const HotjitValue& value);
template <class T>
void Write(HotjitCall* call, HotjitValue* slot, const T& value);

template <class Function>
struct Callback;

// What a std::function holds to call a function of the caller's.
template <template <class> class Function, class Result, class... Parameters>
struct Callback<Function<Result(Parameters...)>> {
  Result operator()(Parameters... arguments) const {
    using Kept = std::conditional_t<std::is_void_v<Result>, bool, std::remove_cv_t<Result>>;
    struct Context {
      std::tuple<const std::remove_reference_t<Parameters>&...> arguments;
      std::optional<Kept> result;
    } context{{arguments...}, std::nullopt};
    auto* callback = static_cast<HotjitCallback*>(handle.object()->view.data);
    callback->run(
        callback, &context,
        [](void* self, HotjitCall* call, HotjitValue* next) {
          std::apply([&](const auto&... each) { (Write(call, next++, each), ...); },
                     static_cast<Context*>(self)->arguments);
        },
        [](void* self, const HotjitValue* result) {
          static_cast<Context*>(self)->result.emplace(Read<Kept>(*result));
        });
    if constexpr (!std::is_void_v<Result>) return std::move(*context.result);
  }

  Tensor handle;
};

template <class T, size_t... kIndices>
T ReadTuple([[maybe_unused]] const HotjitValue* items, std::index_sequence<kIndices...> /*all*/) {
  return T{Read<std::remove_cv_t<std::tuple_element_t<kIndices, T>>>(items[kIndices])...};
}

template <class T>
T Read(const HotjitValue& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(value.integer);
  } else if constexpr (std::is_pointer_v<T>) {
    return static_cast<T>(value.pointer);
  } else if constexpr (std::is_same_v<T, Tensor>) {
    return Tensor(static_cast<HotjitTensorObject*>(value.pointer));
  } else if constexpr (std::is_same_v<T, DLDataType>) {
    return value.dtype;
  } else if constexpr (std::is_same_v<T, DLDevice>) {
    return value.device;
  } else if constexpr (kIsString<T>) {
    return T(static_cast<const char*>(value.pointer), static_cast<size_t>(value.size));
  } else if constexpr (kIsA<T, std::optional>) {
    if (value.size == 0) return std::nullopt;
    return T(std::in_place,
             Read<typename T::value_type>(*static_cast<const HotjitValue*>(value.pointer)));
  } else if constexpr (kIsA<T, std::vector>) {
    T items;
    items.reserve(static_cast<size_t>(value.size));
    for (int64_t i = 0; i < value.size; ++i) {
      items.push_back(
          Read<typename T::value_type>(static_cast<const HotjitValue*>(value.pointer)[i]));
    }
    return items;
  } else if constexpr (kIsTupleLike<T>) {
    return ReadTuple<T>(static_cast<const HotjitValue*>(value.pointer),
                        std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (kIsFunction<T>) {
    if (value.pointer == nullptr) return nullptr;
    return Callback<T>{Tensor(static_cast<HotjitTensorObject*>(value.pointer))};
  } else if constexpr (kIsSharedPointer<T>) {
    if (value.pointer == nullptr) return nullptr;
    return T(*reinterpret_cast<const decltype(Untyped(T()))*>(value.size),
             static_cast<typename T::element_type*>(value.pointer));
  } else if constexpr (kIsBytes<T>) {
    return *static_cast<const T*>(value.pointer);
  } else {
    return static_cast<T>(value.real);
  }
}

template <class T>
void Write(HotjitCall* call, HotjitValue* slot, const T& value) {
  slot->size = 0;
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    slot->integer = static_cast<int64_t>(value);
  } else if constexpr (std::is_same_v<T, const char*>) {
    HotjitStoreString(call, slot, value, -1);
  } else if constexpr (kIsDLTensor<T>) {
    HotjitStoreTensor(call, slot, value == nullptr ? nullptr : Tensor::View(*value).object());
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    slot->pointer = const_cast<void*>(static_cast<const void*>(value));
  } else if constexpr (std::is_same_v<T, Tensor>) {
    HotjitStoreTensor(call, slot, value.object());
  } else if constexpr (std::is_same_v<T, DLDataType>) {
    slot->dtype = value;
  } else if constexpr (std::is_same_v<T, DLDevice>) {
    slot->device = value;
  } else if constexpr (kIsString<T>) {
    HotjitStoreString(call, slot, value.data(), static_cast<int64_t>(value.size()));
  } else if constexpr (kIsA<T, std::optional>) {
    HotjitValue* item = HotjitStoreList(call, slot, value.has_value() ? 1 : 0);
    if (value.has_value()) Write(call, item, *value);
  } else if constexpr (kIsA<T, std::vector>) {
    HotjitValue* next = HotjitStoreList(call, slot, static_cast<int64_t>(value.size()));
    for (const auto& item : value) Write<typename T::value_type>(call, next++, item);
  } else if constexpr (kIsTupleLike<T>) {
    [[maybe_unused]] HotjitValue* next = HotjitStoreList(call, slot, std::tuple_size_v<T>);
    std::apply([&](const auto&... items) { (Write(call, next++, items), ...); }, value);
  } else if constexpr (kIsUniquePointer<T>) {
    // Only a result that is returned by value is bound, so this moves from a temporary.
    WriteObject(call, slot, std::move(const_cast<T&>(value)));
  } else if constexpr (kIsSharedPointer<T>) {
    WriteObject(call, slot, Untyped(value));
  } else if constexpr (kIsBytes<T>) {
    HotjitStoreBytes(call, slot, __builtin_addressof(value), sizeof(T), alignof(T));
  } else {
    slot->real = static_cast<double>(value);
  }
}

}  // namespace hotjit::detail

#endif  // HOTJIT_VALUES_H_
