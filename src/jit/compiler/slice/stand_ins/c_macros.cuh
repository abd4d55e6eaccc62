// What C's headers define as macros.
// Provides: offsetof assert NULL.
// Needs: builtins.

#ifndef offsetof
#define offsetof __builtin_offsetof
#endif

#ifndef NULL
#define NULL __null
#endif

#if !defined(assert) && defined(NDEBUG)
#define assert(...) ((void)0)
#elif !defined(assert)
#define assert(...) \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
