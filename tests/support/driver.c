// A stand-in for libcuda.so.1 that only answers questions. It has two GPUs and knows CUDA 12.4.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int cuInit(unsigned flags) {
  // The first caller makes this file, and waits until someone removes it.
  const char* gate = getenv("DRIVER_GATE");
  static int has_waited = 0;
  if (gate != NULL && has_waited++ == 0) {
    fclose(fopen(gate, "w"));
    while (access(gate, F_OK) == 0) usleep(1000);
  }
  return getenv("DRIVER_IS_BROKEN") == NULL ? 0 : 803;
}

int cuGetErrorString(int status, const char** text) {
  *text = "driver mismatch";
  return 0;
}

int cuDriverGetVersion(int* version) {
  *version = 12040;
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = 2;
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  snprintf(name, size, "Card %d", device);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int kComputeMajor = 75;
  *value = attribute == kComputeMajor ? 8 : 6 * device;
  return 0;
}
