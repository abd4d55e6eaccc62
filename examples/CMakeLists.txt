# This also builds by itself, against an installed hotjit:
#   cmake -S examples -B build/examples -Dhotjit_DIR="$(hotjit config --cmake-dir)"
cmake_minimum_required(VERSION 3.25)
project(hotjit_examples LANGUAGES CXX)

if(NOT TARGET hotjit::hotjit)
  find_package(hotjit REQUIRED)
endif()

add_executable(embedding embedding.cc)
target_link_libraries(embedding PRIVATE hotjit::hotjit)
