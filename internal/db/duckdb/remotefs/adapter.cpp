// A DuckDB file system that passes each call on to callbacks.go.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <strings.h>

// cgo's header spells bool the C way, which GCC knows in C++ and Clang does not.
#undef _Bool
#define _Bool bool
#include "_cgo_export.h"
#include "duckdb_private.h"

using namespace duckdb;

namespace {

using OwnedText = std::unique_ptr<char, void (*)(void *)>;

// Check throws an error from Go. It is JSON, from which DuckDB makes its own.
void Check(char *error) {
	if (error) {
		throw std::runtime_error(OwnedText(error, free).get());
	}
}

GoString ToGo(const string &text) {
	return {text.data(), static_cast<ptrdiff_t>(text.size())};
}

// TakeNames splits names that each end in a zero byte, up to an empty one.
std::vector<string> TakeNames(char *packed) {
	OwnedText owner(packed, free);
	std::vector<string> names;
	for (; *packed; packed += names.back().size() + 1) {
		names.emplace_back(packed);
	}
	return names;
}

struct RemoteFile final : FileHandle {
	RemoteFile(FileSystem &owner, const string &path, FileOpenFlags flags, remotefs_file file)
	    : FileHandle(owner, path, flags), file(file) {}
	~RemoteFile() override { remotefsRelease(file.handle); }

	// DuckDB closes some files that have failed and not all that are whole, so
	// the statement's outcome decides what is stored.
	void Close() override {}

	remotefs_file file;
	int64_t position = 0;
};

RemoteFile &Remote(FileHandle &handle) {
	return static_cast<RemoteFile &>(handle);
}

class RemoteFileSystem final : public FileSystem {
public:
	explicit RemoteFileSystem(uintptr_t handle) : go_handle(handle) {}
	~RemoteFileSystem() override { remotefsRelease(go_handle); }

	string GetName() const override { return "PintailFileSystem"; }

	bool CanHandleFile(const string &path) override {
		for (auto scheme : {"s3://", "s3a://", "s3n://", "gs://", "gcs://", "abfs://", "abfss://", "adl://", "http://", "https://"}) {
			if (strncasecmp(path.c_str(), scheme, strlen(scheme)) == 0) {
				return true;
			}
		}
		return false;
	}

	// A path means the same whether or not httpfs is loaded.
	bool IsManuallySet() override { return true; }
	string CanonicalizePath(const string &path, Opener) override { return path; }
	bool CanSeek() override { return true; }
	bool OnDiskFile(FileHandle &) override { return false; }

	unique_ptr<FileHandle> OpenFile(const string &path, FileOpenFlags flags, Opener opener) override {
		// This cache knows a file by its URL, which is another object to a task
		// with other credentials. It stays on in instances that read only disks.
		if (auto context = FileOpener::TryGetClientContext(opener).ptr) {
			ExternalFileCache::Get(*context).SetEnabled(false);
		}
		remotefs_file file {};
		if (flags.bits & FileOpenFlags::WRITE) {
			bool in_place = flags.bits & (FileOpenFlags::READ | FileOpenFlags::APPEND);
			Check(remotefsCreate(Caller(opener), ToGo(path), in_place, &file));
		} else {
			bool optional = flags.bits & FileOpenFlags::NULL_IF_NOT_EXISTS;
			Check(remotefsOpen(Caller(opener), ToGo(path), optional, &file));
		}
		return unique_ptr<FileHandle>(file.handle ? new RemoteFile(*this, path, flags, file) : nullptr);
	}

	void Read(FileHandle &handle, void *buffer, int64_t count, idx_t offset) override {
		Check(remotefsRead(Remote(handle).file.handle, buffer, count, offset));
	}

	int64_t Read(FileHandle &handle, void *buffer, int64_t count) override {
		auto &remote = Remote(handle);
		count = std::min(count, remote.file.size - remote.position);
		if (count <= 0) {
			return 0;
		}
		Read(handle, buffer, count, remote.position);
		remote.position += count;
		return count;
	}

	int64_t Write(FileHandle &handle, void *buffer, int64_t count) override {
		auto &remote = Remote(handle);
		Check(remotefsWrite(remote.file.handle, buffer, count, remote.position));
		remote.file.size = remote.position += count;
		return count;
	}

	void FileSync(FileHandle &) override {}
	void Seek(FileHandle &handle, idx_t offset) override { Remote(handle).position = offset; }
	idx_t SeekPosition(FileHandle &handle) override { return Remote(handle).position; }
	int64_t GetFileSize(FileHandle &handle) override { return Remote(handle).file.size; }
	timestamp_t GetLastModifiedTime(FileHandle &handle) override { return {Remote(handle).file.modified_microseconds}; }

	// The tag is the statement's, so no other finds its cached Parquet metadata valid.
	string GetVersionTag(FileHandle &handle) override { return std::to_string(Remote(handle).file.statement); }

	vector<OpenFileInfo> Glob(const string &pattern, FileOpener *opener) override {
		char *paths;
		Check(remotefsGlob(Caller({opener}), ToGo(pattern), &paths));
		vector<OpenFileInfo> files;
		for (auto &path : TakeNames(paths)) {
			files.push_back({std::move(path), nullptr});
		}
		return files;
	}

	bool ListFiles(const string &folder, const std::function<void(const string &, bool)> &visit, FileOpener *opener) override {
		char *names;
		Check(remotefsList(Caller({opener}), ToGo(folder), &names));
		for (auto &name : TakeNames(names)) {
			visit(name, false);
		}
		return true;
	}

	bool FileExists(const string &path, Opener opener) override {
		bool exists;
		Check(remotefsExists(Caller(opener), ToGo(path), &exists));
		return exists;
	}

	// Any folder of a bucket can be written to, so DuckDB need never make one.
	bool DirectoryExists(const string &folder, Opener opener) override {
		Check(remotefsUseFolder(Caller(opener), ToGo(folder)));
		return true;
	}

	void MoveFile(const string &from, const string &to, Opener opener) override {
		Check(remotefsRename(Caller(opener), ToGo(from), ToGo(to)));
	}

	void RemoveFile(const string &path, Opener opener) override { Check(remotefsRemove(Caller(opener), ToGo(path))); }

	void RemoveFiles(const vector<string> &paths, Opener opener) override {
		for (auto &path : paths) {
			RemoveFile(path, opener);
		}
	}

	// This is how a failed COPY cleans up. It has stored nothing, and the object
	// at its path is the old one, which must stay.
	bool TryRemoveFile(const string &, Opener) override { return false; }

private:
	remotefs_caller Caller(Opener opener) const {
		auto context = FileOpener::TryGetClientContext(opener).ptr;
		return {go_handle, context ? context->GetConnectionId() : UINT64_MAX};
	}

	const uintptr_t go_handle;
};

} // namespace

char *remotefs_register(void *client_context, uintptr_t file_system) {
	try {
		// The C API's duckdb_client_context holds a reference to the real one.
		auto &context = **static_cast<ClientContext **>(client_context);
		FileSystem::GetFileSystem(context).RegisterSubSystem(unique_ptr<FileSystem>(new RemoteFileSystem(file_system)));
		return nullptr;
	} catch (const std::exception &error) {
		return strdup(error.what());
	}
}
