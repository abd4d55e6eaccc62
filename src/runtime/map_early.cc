// A process's first load runs through most of this library. Mapping its pages at once, as it is
// loaded, takes less time than a fault for each of them.
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT: the linker's name for this library's header

namespace {

// MADV_POPULATE_READ. Kernels before 5.14 refuse it, which does no harm.
constexpr int kPopulate = 22;

[[gnu::constructor]] void MapPages() {
  const auto base = reinterpret_cast<uintptr_t>(&__ehdr_start);
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(base + __ehdr_start.e_phoff);
  for (int i = 0; i < __ehdr_start.e_phnum; ++i) {
    if (segments[i].p_type != PT_LOAD || (segments[i].p_flags & PF_W) != 0) continue;
    const uintptr_t slack = segments[i].p_vaddr % getpagesize();
    madvise(reinterpret_cast<void*>(base + segments[i].p_vaddr - slack),
            segments[i].p_memsz + slack, kPopulate);
  }
}

}  // namespace
