pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC pipesolve_cli PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC PS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A cmocka program per module.
file(GLOB unit_tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
# These two see only the public header, and call the shared library.
target_link_libraries(test_library PRIVATE libpipesolve)
target_link_libraries(test_threads PRIVATE libpipesolve)

# End-to-end tests drive the executable as a user would; they need only Python's own library.
file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script ${end_to_end_tests})
  get_filename_component(name ${script} NAME_WE)
  string(REPLACE "test_" "e2e_" name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "PIPESOLVE=$<TARGET_FILE:pipesolve>")
endforeach()

# Optional targets, such as the run in PyTorch.
file(GLOB extras CONFIGURE_DEPENDS */targets.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()
