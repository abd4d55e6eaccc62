# Finds what the C++ core is built from, and says how to install what is missing.

function(hotjit_require found what)
  if(NOT found)
    message(FATAL_ERROR "hotjit cannot find ${what}. It is built from the static libraries of Clang, LLD and LLVM 22, and a few others. Install them in one of these ways:
  apt-get install libclang-22-dev llvm-22-dev liblld-22-dev lld-22 libomp-22-dev libsqlite3-dev libxxhash-dev libzstd-dev zlib1g-dev nlohmann-json3-dev libcurl4-openssl-dev libssl-dev
  micromamba install -c conda-forge clangdev=22 llvmdev=22 lld=22 llvm-openmp=22 libsqlite xxhash zstd zlib nlohmann_json libcurl openssl
Set LLVM_ROOT if LLVM is in an unusual place. In a checkout, ./dev setup does all of this.")
  endif()
endfunction()

function(hotjit_require_header variable header)
  find_path(${variable} ${header} HINTS "${LLVM_PREFIX}/include")
  hotjit_require("${${variable}}" ${header})
endfunction()

find_package(StaticLLVM REQUIRED)
find_package(DLPack REQUIRED)
find_package(Threads REQUIRED)

find_package(nlohmann_json 3.11 QUIET HINTS "${LLVM_PREFIX}")
hotjit_require("${nlohmann_json_FOUND}" "nlohmann/json 3.11")
hotjit_require_header(CURL_INCLUDE_DIR curl/curl.h)
hotjit_require_header(OPENSSL_INCLUDE_DIR openssl/hmac.h)
hotjit_require_header(SQLITE_INCLUDE_DIR sqlite3.h)
hotjit_require_header(XXHASH_INCLUDE_DIR xxhash.h)
# With the archive, an installation needs no SQLite and exports none of it.
find_library(SQLITE_LIBRARY NAMES libsqlite3.a sqlite3 NAMES_PER_DIR HINTS "${LLVM_LIBRARY_DIR}")
hotjit_require("${SQLITE_LIBRARY}" libsqlite3)

# The answer is the bare name where there is no such archive.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.a
                OUTPUT_VARIABLE LIBSTDCXX_ARCHIVE OUTPUT_STRIP_TRAILING_WHITESPACE)
