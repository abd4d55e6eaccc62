add_library(hotjit_cache STATIC
  build_lock.cc bundle.cc claim.cc digest.cc elf_file.cc elf_paths.cc entry.cc files.cc
  foreign_inputs.cc index.cc input_tables.cc inputs.cc journal.cc layout.cc mapped_entry.cc owner.cc
  private_store.cc settings.cc store.cc tiers.cc unmet_conditions.cc
  remote/connection.cc remote/crypto.cc remote/directory_transport.cc remote/exit_delay.cc
  remote/http_transport.cc remote/objects.cc remote/remote.cc remote/s3_signature.cc remote/settings.cc)
hotjit_compile_by_folder(hotjit_cache)
# The remote tier takes only headers from curl and OpenSSL. It loads the machine's own at a miss.
target_include_directories(hotjit_cache SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}" "${SQLITE_INCLUDE_DIR}"
                           "${CURL_INCLUDE_DIR}" "${OPENSSL_INCLUDE_DIR}")
target_link_libraries(hotjit_cache PUBLIC hotjit_support
                      PRIVATE nlohmann_json::nlohmann_json "${SQLITE_LIBRARY}")
