cmake_minimum_required(VERSION 3.25)
project(Sunda VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(SUNDA_WERROR "Treat warnings as errors" OFF)
option(SUNDA_TESTS "Build the tests" ON)
set(SUNDA_SANITISERS "" CACHE STRING "What -fsanitize is given; for the unit tests only")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off $<$<BOOL:${SUNDA_WERROR}>:-Werror>)
if(SUNDA_SANITISERS)
  add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=${SUNDA_SANITISERS} -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=${SUNDA_SANITISERS})
endif()

find_package(Threads REQUIRED)
include(cmake/Fmt.cmake)
include(cmake/Folders.cmake)
include(cmake/Llvm.cmake)
include(cmake/OldGlibc.cmake)

add_subdirectory(native)
add_subdirectory(hsail_backend)
add_subdirectory(java)
add_subdirectory(jni)
add_subdirectory(launcher)
include(cmake/Packages.cmake)

# Also without the tests, so that the HSA device can be tried on any machine.
add_subdirectory(tests/hsa-sim)

if(SUNDA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
