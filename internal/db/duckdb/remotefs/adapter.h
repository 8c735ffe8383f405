// What Go and the C++ adapter pass between them. Whoever receives a char *
// frees it. A function that can fail returns its error, or null.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A remotefs_caller says which connection of which instance is asking.
typedef struct {
	uintptr_t file_system;
	uint64_t connection;
} remotefs_caller;

// A remotefs_file is an open file. Its handle is 0 if there is no such file.
typedef struct {
	uintptr_t handle;
	int64_t size;
	int64_t modified_microseconds;
	uint64_t statement;
} remotefs_file;

#ifdef __cplusplus
extern "C"
#endif
char *remotefs_register(void *client_context, uintptr_t file_system);
