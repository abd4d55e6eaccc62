// nvcc's __nv_atomic_* built-ins, for Clang. They are written in PTX, because Clang's own atomics
// have no scopes there. The name starts with "device_", like those of the toolkit's headers that
// NVRTC has built in.
#ifndef HOTJIT_PRELUDE_CUDA_WRAPPERS_DEVICE_NV_ATOMICS_H_
#define HOTJIT_PRELUDE_CUDA_WRAPPERS_DEVICE_NV_ATOMICS_H_

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST,
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM,
};

namespace __hotjit {

// The register that holds a value of this size.
template <int kSize>
struct Register {
  using Type = unsigned short;
};
template <>
struct Register<4> {
  using Type = unsigned;
};
template <>
struct Register<8> {
  using Type = unsigned long long;
};
template <>
struct Register<16> {
  using Type = unsigned __int128;
};

template <class T>
using Bits = typename Register<sizeof(T)>::Type;
template <class T>
struct Unqualified {
  using Type = __remove_cv(T);
};
template <class T>
using Value = typename Unqualified<T>::Type;

#define HOTJIT_INLINE static __device__ __forceinline__

template <class T>
HOTJIT_INLINE Bits<T> ToBits(const T* value) {
  Bits<T> bits = 0;
  __builtin_memcpy(&bits, (const void*)value, sizeof(T));
  return bits;
}

template <class T>
HOTJIT_INLINE void FromBits(Bits<T> bits, T* value) {
  __builtin_memcpy((void*)value, &bits, sizeof(T));
}

enum Operation { kAdd, kSub, kMin, kMax, kAnd, kOr, kXor, kExchange };

template <class T>
constexpr const char* TypeOf(Operation operation) {
  constexpr bool kIsWide = sizeof(T) == 8;
  if (operation >= kAnd) {
    constexpr const char* kTypes[] = {".b8", ".b16", ".b32", ".b64", ".b128"};
    return kTypes[__builtin_ctz(sizeof(T))];
  }
  if (__is_floating_point(T)) return kIsWide ? ".f64" : ".f32";
  if (__is_signed(T) && (operation > kSub || !kIsWide)) return kIsWide ? ".s64" : ".s32";
  return kIsWide ? ".u64" : ".u32";
}

constexpr const char* NameOf(Operation operation) {
  constexpr const char* kNames[] = {"add", "add", "min", "max", "and", "or", "xor", "exch"};
  return kNames[operation];
}

constexpr const char* ScopeOf(int scope) {
#if __CUDA_ARCH__ >= 900
  if (scope == __NV_THREAD_SCOPE_CLUSTER) return ".cluster";
#endif
  return scope <= __NV_THREAD_SCOPE_BLOCK    ? ".cta"
         : scope == __NV_THREAD_SCOPE_SYSTEM ? ".sys"
                                             : ".gpu";
}

// A sequentially consistent operation has a fence before it, which does the releasing.
constexpr const char* OrderOf(int order, bool reads, bool writes) {
  const bool acquires = reads && order != __NV_ATOMIC_RELAXED && order != __NV_ATOMIC_RELEASE;
  const bool releases = writes && (order == __NV_ATOMIC_RELEASE || order == __NV_ATOMIC_ACQ_REL);
  return acquires ? (releases ? ".acq_rel" : ".acquire") : (releases ? ".release" : ".relaxed");
}

// An exchange that fails may have to acquire, though one that succeeds need not.
constexpr int Strongest(int success, int failure) {
  if (success == __NV_ATOMIC_RELEASE && failure != __NV_ATOMIC_RELAXED && failure < success)
    return __NV_ATOMIC_ACQ_REL;
  return success > failure ? success : failure;
}

// `Instruction` is a macro that takes the constraint for a value of type T.
#define HOTJIT_FOR_SIZE(Instruction)                    \
  if constexpr (kOrder == __NV_ATOMIC_SEQ_CST) Fence(); \
  if constexpr (sizeof(T) <= 2) Instruction("h");       \
  if constexpr (sizeof(T) == 4) Instruction("r");       \
  if constexpr (sizeof(T) == 8) Instruction("l");       \
  if constexpr (sizeof(T) == 16) Instruction("q")
#define HOTJIT_QUALIFIERS(reads, writes, operation) \
  "C"(OrderOf(kOrder, reads, writes)), "C"(ScopeOf(kScope)), "C"(TypeOf<T>(operation))
#define HOTJIT_LOAD(c)                                                   \
  asm volatile("ld%2%3%4 %0, [%1];"                                      \
               : "=" c(bits)                                             \
               : "l"(address), HOTJIT_QUALIFIERS(true, false, kExchange) \
               : "memory")
#define HOTJIT_STORE(c)                                                                    \
  asm volatile("st%2%3%4 [%0], %1;"                                                        \
               :                                                                           \
               : "l"(address), c(ToBits(value)), HOTJIT_QUALIFIERS(false, true, kExchange) \
               : "memory")
#define HOTJIT_MODIFY(c)                                                  \
  asm volatile("atom.%3%4%5%6 %0, [%1], %2;"                              \
               : "=" c(bits)                                              \
               : "l"(address), c(ToBits(value)), "C"(NameOf(kOperation)), \
                 HOTJIT_QUALIFIERS(true, true, kOperation)                \
               : "memory")
#define HOTJIT_SWAP(c)                                        \
  asm volatile("atom.cas%4%5%6 %0, [%1], %2, %3;"             \
               : "=" c(bits)                                  \
               : "l"(address), c(wanted), c(ToBits(desired)), \
                 HOTJIT_QUALIFIERS(true, true, kExchange)     \
               : "memory")

template <int kOrder, int kScope = __NV_THREAD_SCOPE_SYSTEM>
struct Atomic {
  HOTJIT_INLINE void Fence() {
    asm volatile("fence%0%1;"
                 :
                 : "C"(kOrder == __NV_ATOMIC_ACQ_REL ? ".acq_rel" : ".sc"), "C"(ScopeOf(kScope))
                 : "memory");
  }

  template <class T>
  HOTJIT_INLINE void Load(T* address, Value<T>* result) {
    Bits<T> bits;
    HOTJIT_FOR_SIZE(HOTJIT_LOAD);
    FromBits(bits, result);
  }

  template <class T>
  HOTJIT_INLINE Value<T> LoadValue(T* address) {
    Value<T> result;
    Load(address, &result);
    return result;
  }

  template <class T>
  HOTJIT_INLINE void Store(T* address, const Value<T>* value) {
    HOTJIT_FOR_SIZE(HOTJIT_STORE);
  }

  template <class T>
  HOTJIT_INLINE void StoreValue(T* address, Value<T> value) {
    Store(address, &value);
  }

  template <Operation kOperation, class T>
  HOTJIT_INLINE void Modify(T* address, const Value<T>* value, Value<T>* before) {
    Bits<T> bits;
    HOTJIT_FOR_SIZE(HOTJIT_MODIFY);
    FromBits(bits, before);
  }

  template <Operation kOperation, class T>
  HOTJIT_INLINE Value<T> Fetch(T* address, Value<T> value) {
    if constexpr (kOperation == kSub) value = -value;
    Modify<kOperation>(address, &value, &value);
    return value;
  }

  template <class T>
  HOTJIT_INLINE bool Swap(T* address, Value<T>* expected, const Value<T>* desired) {
    const Bits<T> wanted = ToBits(expected);
    Bits<T> bits;
    HOTJIT_FOR_SIZE(HOTJIT_SWAP);
    if (bits != wanted) FromBits(bits, expected);
    return bits == wanted;
  }

  template <class T>
  HOTJIT_INLINE bool SwapValue(T* address, Value<T>* expected, Value<T> desired) {
    return Swap(address, expected, &desired);
  }
};

#undef HOTJIT_SWAP
#undef HOTJIT_MODIFY
#undef HOTJIT_STORE
#undef HOTJIT_LOAD
#undef HOTJIT_QUALIFIERS
#undef HOTJIT_FOR_SIZE
#undef HOTJIT_INLINE

}  // namespace __hotjit

// Each ends with an order, and perhaps a scope. Both are constants.
#define __nv_atomic_thread_fence(...) ::__hotjit::Atomic<__VA_ARGS__>::Fence()
#define __nv_atomic_load(p, result, ...) ::__hotjit::Atomic<__VA_ARGS__>::Load(p, result)
#define __nv_atomic_load_n(p, ...) ::__hotjit::Atomic<__VA_ARGS__>::LoadValue(p)
#define __nv_atomic_store(p, value, ...) ::__hotjit::Atomic<__VA_ARGS__>::Store(p, value)
#define __nv_atomic_store_n(p, value, ...) ::__hotjit::Atomic<__VA_ARGS__>::StoreValue(p, value)
#define __nv_atomic_exchange(p, value, before, ...) \
  ::__hotjit::Atomic<__VA_ARGS__>::template Modify<::__hotjit::kExchange>(p, value, before)
#define __nv_atomic_compare_exchange(p, expected, desired, is_weak, success, failure, ...)      \
  ::__hotjit::Atomic<::__hotjit::Strongest(success, failure), ##__VA_ARGS__>::Swap(p, expected, \
                                                                                   desired)
#define __nv_atomic_compare_exchange_n(p, expected, desired, is_weak, success, failure, ...) \
  ::__hotjit::Atomic<::__hotjit::Strongest(success, failure), ##__VA_ARGS__>::SwapValue(     \
      p, expected, desired)
#define __hotjit_fetch(operation, p, value, ...) \
  ::__hotjit::Atomic<__VA_ARGS__>::template Fetch<::__hotjit::operation>(p, value)
#define __nv_atomic_exchange_n(...) __hotjit_fetch(kExchange, __VA_ARGS__)
#define __nv_atomic_fetch_add(...) __hotjit_fetch(kAdd, __VA_ARGS__)
#define __nv_atomic_fetch_sub(...) __hotjit_fetch(kSub, __VA_ARGS__)
#define __nv_atomic_fetch_min(...) __hotjit_fetch(kMin, __VA_ARGS__)
#define __nv_atomic_fetch_max(...) __hotjit_fetch(kMax, __VA_ARGS__)
#define __nv_atomic_fetch_and(...) __hotjit_fetch(kAnd, __VA_ARGS__)
#define __nv_atomic_fetch_or(...) __hotjit_fetch(kOr, __VA_ARGS__)
#define __nv_atomic_fetch_xor(...) __hotjit_fetch(kXor, __VA_ARGS__)
#define __nv_atomic_add(...) ((void)__nv_atomic_fetch_add(__VA_ARGS__))
#define __nv_atomic_sub(...) ((void)__nv_atomic_fetch_sub(__VA_ARGS__))
#define __nv_atomic_min(...) ((void)__nv_atomic_fetch_min(__VA_ARGS__))
#define __nv_atomic_max(...) ((void)__nv_atomic_fetch_max(__VA_ARGS__))
#define __nv_atomic_and(...) ((void)__nv_atomic_fetch_and(__VA_ARGS__))
#define __nv_atomic_or(...) ((void)__nv_atomic_fetch_or(__VA_ARGS__))
#define __nv_atomic_xor(...) ((void)__nv_atomic_fetch_xor(__VA_ARGS__))

#endif  // HOTJIT_PRELUDE_CUDA_WRAPPERS_DEVICE_NV_ATOMICS_H_
