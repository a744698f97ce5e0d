find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cpp)
add_library(hipkiln-reference OBJECT ${reference_sources})
hipkiln_unite_by_folder(hipkiln-reference)
target_include_directories(hipkiln-reference PUBLIC .)
target_link_libraries(hipkiln-reference PUBLIC hipkiln-core)
if(HIPKILN_SANITIZE)
  target_compile_options(hipkiln-reference PRIVATE -O2)  # Or its loops are most of the tests' time.
endif()

# The test binary holds the command too, so that it needs no other file.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main.cpp$")
add_library(hipkiln-command OBJECT ${command_sources})
hipkiln_unite_by_folder(hipkiln-command)
target_link_libraries(hipkiln-command PUBLIC hipkiln-reference PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(hipkiln-cli cli/main.cpp)
add_executable(hipkiln::hipkiln-cli ALIAS hipkiln-cli)
set_target_properties(hipkiln-cli PROPERTIES OUTPUT_NAME hipkiln)
target_link_libraries(hipkiln-cli PRIVATE hipkiln-core hipkiln-reference hipkiln-command)

if(HIPKILN_BUILD_TESTS)
  add_executable(hipkiln-latency bench/latency.cpp)
  target_link_libraries(hipkiln-latency PRIVATE hipkiln-core)
  add_executable(hipkiln-dump dump/main.cpp)
  target_link_libraries(hipkiln-dump PRIVATE hipkiln-core)
endif()
