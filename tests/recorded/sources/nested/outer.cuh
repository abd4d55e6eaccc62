#pragma once

#include <string>

#define INNER_HEADER "inner.cuh"
#include INNER_HEADER
#include "../nested/inner.cuh"

namespace library {

inline std::string Version() { return "1"; }

template <class T>
void LaunchShift(T* x, int n) {
  shift<<<Version().size(), n>>>(x);
}

}  // namespace library
