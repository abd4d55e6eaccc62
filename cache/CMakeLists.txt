add_library(hotjit_cache STATIC build_lock.cc bundle.cc digest.cc entry.cc files.cc index.cc
            inputs.cc journal.cc layout.cc owner.cc private_store.cc settings.cc store.cc)
target_include_directories(hotjit_cache SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}" "${SQLITE_INCLUDE_DIR}")
target_link_libraries(hotjit_cache PUBLIC hotjit_internal
                      PRIVATE nlohmann_json::nlohmann_json "${SQLITE_LIBRARY}")
