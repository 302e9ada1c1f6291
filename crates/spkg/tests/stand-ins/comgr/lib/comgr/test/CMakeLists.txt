find_package(hip CONFIG PATHS /opt/rocm/hip QUIET)
