# Here the example is built for the warnings and the linter; the test builds it as a user would.
add_executable(solve_example ${PROJECT_SOURCE_DIR}/examples/library/solve.c)
target_link_libraries(solve_example PRIVATE pipesolve::pipesolve)

# A sanitized library cannot be loaded into a plain program.
if(NOT PIPESOLVE_SANITIZE)
  add_test(NAME package COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/test_package.py)
  set_tests_properties(package PROPERTIES ENVIRONMENT
                       "PIPESOLVE_BUILD=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER}")
endif()
