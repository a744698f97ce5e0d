include("${CMAKE_CURRENT_LIST_DIR}/hipkiln-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/warm.cmake")
