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

// std::tuple, std::pair and std::array.
template <class T, class = void>
inline constexpr bool kIsTupleLike = false;
template <class T>
inline constexpr bool kIsTupleLike<T, std::void_t<decltype(std::tuple_size<T>::value)>> = true;

template <class T>
inline constexpr bool kIsString =
    std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

template <class T>
inline constexpr bool kIsDLTensor =
    std::is_same_v<T, DLTensor*> || std::is_same_v<T, const DLTensor*>;

template <class T>
T Read(const HotjitValue& value);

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
  } else {
    slot->real = static_cast<double>(value);
  }
}

}  // namespace hotjit::detail

#endif  // HOTJIT_VALUES_H_
