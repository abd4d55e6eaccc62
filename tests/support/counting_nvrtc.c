// Stands in front of the real NVRTC, and writes the options of each compilation as a line of a file.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  FILE* log = fopen(LOG, "a");
  for (int i = 0; i < count; ++i) fprintf(log, "%s%c", options[i], i + 1 < count ? ' ' : '\n');
  fclose(log);
  int (*real)(void*, int, const char* const*) = dlsym(RTLD_NEXT, __func__);
  return real(program, count, options);
}
