// Marks the symbols that libhotjit exports.
#ifndef HOTJIT_EXPORT_H_
#define HOTJIT_EXPORT_H_

#define HOTJIT_API __attribute__((visibility("default")))

#endif  // HOTJIT_EXPORT_H_
