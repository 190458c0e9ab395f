# run.py loads this module, and the peers, from the benchmark's folder. The tests build it too, since run.py is what
# checks the queries of the example against DuckDB.
add_library(impel_tables MODULE impel_tables.c)
set_target_properties(impel_tables PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_compile_definitions(impel_tables PRIVATE _GNU_SOURCE)
target_link_libraries(impel_tables PRIVATE impel::impel)
if(IMPEL_BUILD_BENCH)
  add_dependencies(impel-bench impel_tables)
endif()

if(IMPEL_BUILD_TESTS)
  execute_process(COMMAND python3 -c "import duckdb, numpy, pyarrow" RESULT_VARIABLE lacks_duckdb OUTPUT_QUIET ERROR_QUIET)
  if(lacks_duckdb)
    add_skipped_test(against_duckdb "it needs Python with DuckDB and PyArrow" examples)
  else()
    set(run python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}/bench cpu --log2n 14 --runs 1)
    add_command_test(against_duckdb COMMAND ${run} LABELS examples ENVIRONMENT OMP_WAIT_POLICY=passive)
  endif()
endif()
