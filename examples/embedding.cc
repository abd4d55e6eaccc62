// Compiles and calls C++ from a C++ program, with no Python.
#include <hotjit/jit_module.h>

#include <iostream>
#include <vector>

int main() {
  hotjit::CompileOptions options;
  options.cpp_sources = {R"(
    long add(long a, long b) { return a + b; }

    void scale(float* values, int count, float by) {
      for (int i = 0; i < count; ++i) values[i] *= by;
    }
  )"};
  try {
    const hotjit::JitModule module = hotjit::JitModule::Compile(options);
    std::cout << "1 + 2 = " << module.GetFunction<long(long, long)>("add")(1, 2) << "\n";

    std::vector<float> values = {1, 2, 3};
    module.GetFunction<void(float*, int, float)>("scale")(values.data(), 3, 10);
    std::cout << "3 * 10 = " << values[2] << "\n";

    std::cout << (module.info().cache_hit ? "loaded from the cache" : "compiled") << " in "
              << module.info().seconds * 1e3 << " ms\n";
  } catch (const hotjit::CompileError& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
