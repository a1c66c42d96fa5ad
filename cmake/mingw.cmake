set(CMAKE_SYSTEM_NAME Windows)
# g++ does not align the stack for AVX on Windows, so this names no CPU and gets the portable kernels.
set(CMAKE_SYSTEM_PROCESSOR portable)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)
# For protozero, which is headers alone.
set(CMAKE_CXX_FLAGS_INIT "-idirafter /usr/include")
