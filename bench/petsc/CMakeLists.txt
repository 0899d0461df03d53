# The programs that run PETSc for slant-bench. The KGS substep is one source, against its real and
# its complex build. Debian installs both under one name, each with a prefix of its own.
find_package(PkgConfig QUIET)
set(programs)

macro(add_petsc_program name source scalar)
  set(target slant-bench-petsc-${name})
  add_executable(${target} ${source})
  target_include_directories(${target} PRIVATE ..)
  target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(${target} PRIVATE PkgConfig::petsc_${scalar} PkgConfig::open_mpi)
  list(APPEND programs ${target})
endmacro()

foreach(scalar real complex)
  set(SLANT_PETSC_${scalar}_DIR /usr/lib/petscdir/petsc-${scalar} CACHE PATH
    "The prefix of a PETSc with ${scalar} scalars")
  set(description ${SLANT_PETSC_${scalar}_DIR}/lib/pkgconfig/PETSc.pc)
  if(SLANT_PORTABLE OR NOT PkgConfig_FOUND OR NOT EXISTS ${description})
    continue()
  endif()
  pkg_check_modules(petsc_${scalar} REQUIRED QUIET IMPORTED_TARGET ${description})
  pkg_check_modules(open_mpi REQUIRED QUIET IMPORTED_TARGET ompi-c)
  add_petsc_program(${scalar} substep.cpp ${scalar})
endforeach()

set(petsc_built false)
if(TARGET slant-bench-petsc-real AND TARGET slant-bench-petsc-complex)
  add_petsc_program(iterations iterations.cpp real)
  add_petsc_program(solves solves.cpp real)
  set(petsc_built true)
endif()
find_program(mpiexec NAMES mpiexec.openmpi mpiexec NO_CACHE)
file(CONFIGURE OUTPUT petsc_build.hpp @ONLY CONTENT [[
#pragma once
namespace slant::bench::petsc {
inline constexpr bool built = @petsc_built@;
inline constexpr const char* version = "@petsc_real_VERSION@";
inline constexpr const char* mpiexec = "@mpiexec@";
inline constexpr const char* real_program = "@CMAKE_RUNTIME_OUTPUT_DIRECTORY@/slant-bench-petsc-real";
inline constexpr const char* complex_program = "@CMAKE_RUNTIME_OUTPUT_DIRECTORY@/slant-bench-petsc-complex";
inline constexpr const char* iterations_program = "@CMAKE_RUNTIME_OUTPUT_DIRECTORY@/slant-bench-petsc-iterations";
inline constexpr const char* solves_program = "@CMAKE_RUNTIME_OUTPUT_DIRECTORY@/slant-bench-petsc-solves";
}
]])
target_include_directories(slant_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
if(programs)
  add_dependencies(slant_bench_peers ${programs})
endif()
