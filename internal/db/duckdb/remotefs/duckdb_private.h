// The part of DuckDB's private C++ interface that the adapter needs. DuckDB's Go
// bindings ship no C++ headers, so it is declared here, for the two versions
// that internal/db/duckdb/edition names.
//
// A changed name or parameter fails to link. The order of virtual methods, the
// return types and the fields do not, so check those against DuckDB's
// file_system.hpp before changing either version.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#ifdef PINTAIL_DUCKDB_2
#define SINCE_2(...) __VA_ARGS__
#define BEFORE_2(...)
#else
#define SINCE_2(...)
#define BEFORE_2(...) __VA_ARGS__
#endif

namespace duckdb {

using std::string;
using idx_t = uint64_t;

// DuckDB's own wrappers add checks to these, and no fields.
template <class T, class Deleter = std::default_delete<T>, bool Safe = true>
struct unique_ptr : std::unique_ptr<T, Deleter> {
	using std::unique_ptr<T, Deleter>::unique_ptr;
};
template <class T, bool Safe = true, class Allocator = std::allocator<T>>
struct vector : std::vector<T, Allocator> {};
template <class T, bool Safe = true>
struct optional_ptr {
	T *ptr;
};

class CompressedFileSystem;
class FileSystem;
class MultiFileList;
class QueryContext;
struct CreateDirectoryOptions;
struct FileGlobInput;
struct FileMetadata;
struct MMapOptions;
struct NetworkThroughputEstimate;
struct RemoveDirectoryOptions;
enum class FileCompressionType : uint8_t;
enum class FileType;

struct timestamp_t {
	int64_t microseconds;
};

struct OpenFileInfo {
	string path;
	std::shared_ptr<void> extended_info;
};

struct FileOpenFlags {
	enum : idx_t { READ = 1 << 0, WRITE = 1 << 1, APPEND = 1 << 5, NULL_IF_NOT_EXISTS = 1 << 7 };
	idx_t bits;
	uint8_t lock, caching_mode, compression;
	SINCE_2(string compression_name;)
};

class ClientContext {
public:
	idx_t GetConnectionId() const;
};

class ExternalFileCache {
public:
	static ExternalFileCache &Get(ClientContext &);
	void SetEnabled(bool);
};

class FileOpener {
public:
	static optional_ptr<ClientContext> TryGetClientContext(optional_ptr<FileOpener>);
};
using Opener = optional_ptr<FileOpener>;

struct FileHandle {
	FileHandle(FileSystem &, string path, FileOpenFlags);
	virtual ~FileHandle();
	virtual idx_t GetProgress();
	virtual FileCompressionType GetFileCompressionType();
	SINCE_2(virtual bool CanSeek();)
	virtual void Close() = 0;

	FileSystem &file_system;
	string path;
	FileOpenFlags flags;
	std::shared_ptr<void> logger;
	SINCE_2(bool track_io;)
};

// The adapter neither calls nor overrides the methods that 2.0 added. They only
// hold their places, so what they return is left out.
class FileSystem {
public:
	static FileSystem &GetFileSystem(ClientContext &);

	virtual ~FileSystem();
	virtual unique_ptr<FileHandle> OpenFile(const string &, FileOpenFlags, Opener);
	SINCE_2(virtual void MemoryMapFile(const OpenFileInfo &, FileOpenFlags, const MMapOptions &, Opener);)
	virtual void Read(FileHandle &, void *, int64_t, idx_t);
	virtual void Write(FileHandle &, void *, int64_t, idx_t);
	virtual int64_t Read(FileHandle &, void *, int64_t);
	virtual int64_t Write(FileHandle &, void *, int64_t);
	virtual bool Trim(FileHandle &, idx_t, idx_t);
	virtual int64_t GetFileSize(FileHandle &);
	virtual timestamp_t GetLastModifiedTime(FileHandle &);
	virtual string GetVersionTag(FileHandle &);
	SINCE_2(virtual void GetCacheValidUntil(FileHandle &);)
	virtual FileType GetFileType(FileHandle &);
	virtual FileMetadata Stats(FileHandle &);
	SINCE_2(virtual void GetStatsIfExists(const OpenFileInfo &, Opener);)
	virtual void Truncate(FileHandle &, int64_t);
	virtual bool DirectoryExists(const string &, Opener);
	virtual void CreateDirectory(const string &, Opener);
	SINCE_2(virtual void CreateDirectoryExtended(const string &, const CreateDirectoryOptions &, Opener);)
	virtual void CreateDirectoriesRecursive(const string &, Opener);
	virtual void RemoveDirectory(const string &, Opener);
	SINCE_2(virtual void RemoveDirectoryExtended(const string &, const RemoveDirectoryOptions &, Opener);)
	virtual bool ListFiles(const string &, const std::function<void(const string &, bool)> &, FileOpener *);
	virtual void MoveFile(const string &, const string &, Opener);
	virtual bool FileExists(const string &, Opener);
	virtual bool IsPipe(const string &, Opener);
	virtual void RemoveFile(const string &, Opener);
	virtual bool TryRemoveFile(const string &, Opener);
	virtual void RemoveFiles(const vector<string> &, Opener);
	virtual void FileSync(FileHandle &);
	SINCE_2(virtual void AbortFileWrite(FileHandle &);)
	virtual string GetHomeDirectory();
	virtual string ExpandPath(const string &);
	virtual string PathSeparator(const string &);
	virtual bool IsPathAbsolute(const string &);
	virtual vector<OpenFileInfo> Glob(const string &, FileOpener *);
	virtual void RegisterSubSystem(unique_ptr<FileSystem>);
	BEFORE_2(virtual void RegisterSubSystem(FileCompressionType, unique_ptr<FileSystem>);)
	SINCE_2(virtual void RegisterCompressionFilesystem(unique_ptr<CompressedFileSystem>);)
	virtual void UnregisterSubSystem(const string &);
	virtual unique_ptr<FileSystem> ExtractSubSystem(const string &);
	virtual vector<string> ListSubSystems();
	virtual bool CanHandleFile(const string &);
	virtual void Seek(FileHandle &, idx_t);
	virtual void Reset(FileHandle &);
	virtual idx_t SeekPosition(FileHandle &);
	virtual bool IsManuallySet();
	SINCE_2(virtual void GetWriteMode(FileHandle &);)
	virtual bool CanSeek();
	virtual bool OnDiskFile(FileHandle &);
	SINCE_2(virtual void TryGetNetworkThroughput(FileHandle &, NetworkThroughputEstimate &);)
	virtual unique_ptr<FileHandle> OpenCompressedFile(QueryContext, unique_ptr<FileHandle>, bool);
	virtual bool IsLocalFileSystem() const;
	virtual string GetName() const = 0;
	virtual void SetDisabledFileSystems(const vector<string> &);
	virtual bool SubSystemIsDisabled(const string &);
	virtual bool IsDisabledForPath(const string &);
	virtual string CanonicalizePath(const string &, Opener);
	virtual unique_ptr<FileHandle> OpenFileExtended(const OpenFileInfo &, FileOpenFlags, Opener);
	virtual bool SupportsOpenFileExtended() const;
	virtual bool ListFilesExtended(const string &, const std::function<void(OpenFileInfo &)> &, Opener);
	virtual bool SupportsListFilesExtended() const;
	virtual unique_ptr<MultiFileList> GlobFilesExtended(const string &, const FileGlobInput &, Opener);
	virtual bool SupportsGlobExtended() const;
};

} // namespace duckdb
