// NVRTC declares these only for relocatable code, though they need no device runtime.
// Provides: cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion.

__forceinline__ void hotjit_wait_for_grid() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
__forceinline__ void hotjit_launch_dependents() {
  asm volatile("griddepcontrol.launch_dependents;");
}
#define cudaGridDependencySynchronize hotjit_wait_for_grid
#define cudaTriggerProgrammaticLaunchCompletion hotjit_launch_dependents
