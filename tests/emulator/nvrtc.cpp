// Stands in for libnvrtc. Its cubin is the size of a library from the script COMPILE, and then
// that. EMULATED_NVRTC is its major version, which is 12 by default.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

constexpr int kCompilationError = 6;

struct Program {
  std::string source, log, cubin;
};

int major_version() {
  const char* given = std::getenv("EMULATED_NVRTC");
  return given ? std::atoi(given) : 12;
}

std::vector<int> architectures() {
  const std::vector<int> all = {70, 75, 80, 86, 89, 90, 100, 120};
  return {all.begin() + (major_version() >= 13), all.end()};
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) { return *major = major_version(), *minor = 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = architectures().size(), 0; }

int nvrtcGetSupportedArchs(int* numbers) {
  for (const int number : architectures()) *numbers++ = number;
  return 0;
}

int nvrtcCreateProgram(Program** program, const char*, const char* name, int, void*, void*) {
  return *program = new Program{name, "", ""}, 0;
}

int nvrtcCompileProgram(Program* program, int count, const char* const* options) {
  std::string output = std::filesystem::temp_directory_path() / "emulated-XXXXXX";
  close(mkstemp(output.data()));
  std::vector<const char*> words = {COMPILE, output.c_str(), program->source.c_str()};
  words.insert(words.end(), options, options + count), words.push_back(nullptr);
  pid_t child;
  int status = posix_spawn(&child, COMPILE, nullptr, nullptr, (char* const*)words.data(), environ);
  if (!status) waitpid(child, &status, 0);

  std::ifstream file(output, std::ios::binary);
  const std::string library(std::istreambuf_iterator<char>(file), {});
  std::filesystem::remove(output);
  const size_t size = library.size();
  program->cubin = std::string(reinterpret_cast<const char*>(&size), sizeof size) + library;
  program->log = status ? "error: the C++ compiler has failed" : "";
  return status ? kCompilationError : 0;
}

int nvrtcGetProgramLogSize(Program* p, size_t* size) { return *size = p->log.size() + 1, 0; }
int nvrtcGetProgramLog(Program* p, char* to) { return to[p->log.copy(to, p->log.size())] = 0; }
int nvrtcGetCUBINSize(Program* p, size_t* size) { return *size = p->cubin.size(), 0; }
int nvrtcGetCUBIN(Program* p, char* to) { return p->cubin.copy(to, p->cubin.size()), 0; }
int nvrtcDestroyProgram(Program** p) { return delete *p, 0; }
}
