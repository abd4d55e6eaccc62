// How the compiler process trades memory for page faults.
#ifndef HOTJIT_JIT_COMPILER_HEAP_H_
#define HOTJIT_JIT_COMPILER_HEAP_H_

#include <malloc.h>

namespace hotjit::compiler {

// Freed memory stays with the process. The next build needs it again, and page faults are a large
// part of a small build's time.
inline void KeepFreedMemory() {
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
}

// While one of these lives, large blocks go back to the system as soon as they are freed, as when
// Clang outgrows a table. When it ends, all other free memory goes back too.
class FrugalHeap {
 public:
  FrugalHeap() { mallopt(M_MMAP_THRESHOLD, 256 << 10); }
  FrugalHeap(const FrugalHeap&) = delete;
  FrugalHeap& operator=(const FrugalHeap&) = delete;
  ~FrugalHeap() {
    malloc_trim(0);
    KeepFreedMemory();
  }
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HEAP_H_
