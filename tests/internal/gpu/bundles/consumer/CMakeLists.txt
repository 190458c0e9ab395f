# A program that embeds its kernels. The test puts its source and its record here.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C)
find_package(impel REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C) # for impel_for

add_executable(calls calls.c)
target_link_libraries(calls PRIVATE impel::impel OpenMP::OpenMP_C)
impel_embed_kernels(calls RECORDS "my kernels.record" ARCHITECTURES 90)
