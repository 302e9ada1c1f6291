include_directories(${HSA_RUNTIME_LIB_PATH}/../include)
