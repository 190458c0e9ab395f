add_executable(impel-bench-mpi sort.c)
target_compile_definitions(impel-bench-mpi PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(impel-bench-mpi PRIVATE impel::mpi)
