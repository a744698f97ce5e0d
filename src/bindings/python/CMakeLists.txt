find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_DOMAIN hipkiln NB_SUPPRESS_WARNINGS
                    interruption.cpp native.cpp native_aten.cpp native_formula.cpp native_kernel.cpp)
target_link_libraries(_native PRIVATE hipkiln-core)
# hipkiln/torch/_switch/aten is built later, as a client of the C++ interface. It finds this module by that name.
target_link_options(_native PRIVATE LINKER:-soname,libhipkiln-python.so)

install(TARGETS _native hipkiln-worker DESTINATION hipkiln)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/include DESTINATION hipkiln)
install(FILES hipkiln.pth DESTINATION .)
install(TARGETS hipkiln-cli DESTINATION hipkiln/bin)
