# `cmake --build build --target torch_tests` runs exported schedules, and the tutorial, in PyTorch.
set(PIPESOLVE_TORCH_PYTHON "" CACHE FILEPATH
    "A Python that has torch, for torch_tests; if empty, micromamba installs one in the build tree")

set(torch_python ${PIPESOLVE_TORCH_PYTHON})
set(torch_install "")
if(NOT torch_python)
  set(torch_prefix ${PROJECT_BINARY_DIR}/torch-env)
  set(torch_python ${torch_prefix}/bin/python)
  set(torch_install ${torch_prefix}/installed)
  add_custom_command(OUTPUT ${torch_install}
    COMMAND micromamba create --yes --quiet --prefix ${torch_prefix} --override-channels
            --channel conda-forge python=3.11 pytorch-cpu=2.13 numpy
    COMMAND ${CMAKE_COMMAND} -E touch ${torch_install}
    COMMENT "Installing pytorch-cpu with micromamba (or set PIPESOLVE_TORCH_PYTHON)"
    VERBATIM USES_TERMINAL)
endif()

add_custom_target(torch_tests
  COMMAND ${CMAKE_COMMAND} -E env PIPESOLVE=$<TARGET_FILE:pipesolve>
          PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e
          ${torch_python} -B ${CMAKE_CURRENT_LIST_DIR}/test_in_pytorch.py --verbose
  DEPENDS pipesolve ${torch_install}
  VERBATIM USES_TERMINAL)
