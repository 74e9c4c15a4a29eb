cmake_minimum_required(VERSION 3.18)
project(lsdbs LANGUAGES CXX)

set(LSDBS_SIMDE_SHIM "" CACHE PATH "For tests: a folder whose immintrin.h emulates AVX-512")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# A fused multiply-add would change the last bit of a result on some processors.
add_compile_options(-ffp-contract=off)

# A family's cpu/ has its binding, its kernels, which are compiled for each instruction set, and
# the portable code that drives them.
file(GLOB bindings CONFIGURE_DEPENDS */cpu/binding.cpp)
file(GLOB kernels CONFIGURE_DEPENDS */cpu/kernels.cpp)
file(GLOB portable CONFIGURE_DEPENDS */cpu/*.cpp)
list(REMOVE_ITEM portable ${bindings} ${kernels})

add_library(lsdbs_cpu STATIC ${portable})
target_include_directories(lsdbs_cpu INTERFACE .)
target_compile_definitions(lsdbs_cpu PUBLIC LSDBS_EMULATE_AVX512=$<BOOL:${LSDBS_SIMDE_SHIM}>)
target_compile_options(lsdbs_cpu PRIVATE -Wall -Wextra INTERFACE -ffp-contract=off)

# Only these objects get instruction-set flags; simd/dispatch.hpp chooses among them at run time.
function(add_instruction_set isa)
  add_library(lsdbs_${isa} OBJECT ${kernels})
  target_compile_definitions(lsdbs_${isa} PRIVATE LSDBS_ISA=${isa} LSDBS_ISA_HEADER="isa/${isa}.hpp")
  target_compile_options(lsdbs_${isa} PRIVATE -Wall -Wextra ${ARGN})
  # GCC would reorder the recurrence's maxima into longer chains.
  target_compile_options(lsdbs_${isa} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-reassoc>)
  target_sources(lsdbs_cpu PRIVATE $<TARGET_OBJECTS:lsdbs_${isa}>)
endfunction()

add_instruction_set(plain)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  add_instruction_set(sse41 -msse4.1)
  add_instruction_set(avx2 -mavx2)
  if(LSDBS_SIMDE_SHIM)
    add_instruction_set(avx512 -mavx2 -Wno-psabi -I${LSDBS_SIMDE_SHIM})
  else()
    # GCC 12 warns of its own header's undefined vectors.
    add_instruction_set(avx512 -mavx512f -mavx512bw
      $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_instruction_set(neon)
endif()

if(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(nanobind CONFIG REQUIRED)
  nanobind_add_module(_native module.cpp mappings/guard.cpp ${bindings})
  target_link_libraries(_native PRIVATE lsdbs_cpu)
  install(TARGETS _native LIBRARY DESTINATION lsdbs/kernels)
  add_subdirectory(../formats/blast blast)
endif()

add_subdirectory(text)
add_subdirectory(../database/native records)
