add_executable(write_manual main.c)
target_link_libraries(write_manual PRIVATE pipesolve_cli)
string(TIMESTAMP today "%Y-%m-%d" UTC) # or $SOURCE_DATE_EPOCH
set_source_files_properties(man_page.c TARGET_DIRECTORY pipesolve_cli
                            PROPERTIES COMPILE_DEFINITIONS CLI_BUILD_DATE="${today}")

set(man_page ${PROJECT_BINARY_DIR}/pipesolve.1)
set(completion ${PROJECT_BINARY_DIR}/pipesolve.bash)
add_custom_command(OUTPUT ${man_page} ${completion} COMMAND write_manual ${man_page} ${completion}
                   DEPENDS write_manual VERBATIM)
add_custom_target(manual ALL DEPENDS ${man_page} ${completion})

install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completion} RENAME pipesolve
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
