find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_executable(slant-cli
  arithmetic_command.cpp
  command_line.cpp
  failure.cpp
  info_command.cpp
  interruption.cpp
  kgs_command.cpp
  kgs_output.cpp
  main.cpp
  matrix_input.cpp
  operand_files.cpp
  option_values.cpp
  progress_bar.cpp
  report.cpp
  solve_command.cpp
  spmv_command.cpp)
slant_compile_by_folder(slant-cli)
set_target_properties(slant-cli PROPERTIES OUTPUT_NAME slant)
target_compile_definitions(slant-cli PRIVATE SLANT_VERSION="${PROJECT_VERSION}")
target_link_libraries(slant-cli
  PRIVATE slant::slant slant_io CLI11::CLI11 nlohmann_json::nlohmann_json)

# These run once, and optimising their header-only libraries would double the time to build them.
set_source_files_properties(command_line.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
