package duckdb

// setDescriptorLock is F_OFD_SETLK of <sys/fcntl.h>, which x/sys lacks for macOS.
const setDescriptorLock = 90
