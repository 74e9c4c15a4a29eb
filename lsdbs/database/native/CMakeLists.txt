add_library(lsdbs_records STATIC clean_fasta.cpp groups.cpp)
target_include_directories(lsdbs_records PUBLIC .)
target_compile_options(lsdbs_records PRIVATE -Wall -Wextra)

if(SKBUILD)
  nanobind_add_module(_records binding.cpp)
  target_link_libraries(_records PRIVATE lsdbs_records)
  install(TARGETS _records LIBRARY DESTINATION lsdbs/database)
endif()
