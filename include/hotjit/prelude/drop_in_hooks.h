// What drop_in_streams.h calls. It is defined in an archive that is linked into the module, and is
// made from the same code as libhotjit's own fence.
#ifndef HOTJIT_PRELUDE_DROP_IN_HOOKS_H_
#define HOTJIT_PRELUDE_DROP_IN_HOOKS_H_

#ifdef __cplusplus
extern "C" {
#endif

// What differs from one drop-in module to another.
typedef struct HotjitDropIn {
  int is_hip;
  // The archive refers to the GPU runtime only weakly. This reference makes the linker keep it.
  int (*get_device)(int* device);
  void* (*read_stream_table)(int device_type, int device);
  // Asked when the table has no stream. Null if the package keeps its stream in the table.
  int (*get_package_stream)(int device, void** stream);
} HotjitDropIn;

void* HotjitDropInCallerStream(const HotjitDropIn* module);
int HotjitDropInFinishCopy(const HotjitDropIn* module, void* stream, int kind);
int HotjitDropInFinishMemset(const HotjitDropIn* module, void* stream, const void* target);
void HotjitDropInFence(const HotjitDropIn* module, int is_entry, int can_learn_stream);
void HotjitDropInFenceEveryDevice(const HotjitDropIn* module, int is_entry, int can_learn_stream);

#ifdef __cplusplus
}
#endif

#endif  // HOTJIT_PRELUDE_DROP_IN_HOOKS_H_
