add_library(lsdbs_text STATIC text.cpp)
target_include_directories(lsdbs_text PUBLIC .)
target_compile_options(lsdbs_text PRIVATE -Wall -Wextra)

if(SKBUILD)
  nanobind_add_module(_text binding.cpp)
  target_link_libraries(_text PRIVATE lsdbs_text)
  install(TARGETS _text LIBRARY DESTINATION lsdbs/kernels/text)
endif()
