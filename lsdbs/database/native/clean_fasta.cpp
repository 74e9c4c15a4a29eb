#include "clean_fasta.hpp"

#include <algorithm>

#include "../../kernels/simd/sequences.hpp"

namespace lsdbs {
namespace {

constexpr uint8_t kStop = kEnd - 1;

bool is_clean_header(std::string_view header) {
  uint8_t is_odd = header.empty() || header.front() == ' ' || header.back() == ' ';
  for (const uint8_t c : header) is_odd |= (c < ' ') | (c > '~');
  const std::string_view start = header.substr(0, 3);  // HH-suite's rows of annotation
  return !is_odd && start != "ss_" && start != "sa_" && start != "aa_";
}

// Writes the codes of a line, and returns whether all of it is residues.
bool encode_line(std::string_view line, uint8_t* __restrict codes) {
  uint8_t is_odd = 0;
  for (size_t j = 0; j < line.size(); ++j) {
    const uint8_t c = line[j], letter = (c | 32) - 'a';
    codes[j] = std::min(letter, kStop);
    is_odd |= (letter >= kStop) & (c != '*');
  }
  return !is_odd;
}

// Tells whether three quarters of the first 200 residues are A, C, G, T, U or N.
bool may_be_nucleic(const uint8_t* codes, int64_t length) {
  const int count = std::min<int64_t>(length, 200);
  uint8_t bases = 0;
  for (int j = 0; j < count; ++j) {
    const uint8_t c = codes[j] + 'A';
    bases += (c == 'A') + (c == 'C') + (c == 'G') + (c == 'T') + (c == 'U') + (c == 'N');
  }
  return 4 * bases >= 3 * count;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace

std::optional<CleanFasta> read_clean_fasta(std::string_view text, int64_t longest) {
  CleanFasta read;
  read.codes.resize(text.size());
  uint8_t* end = read.codes.data();
  for (int64_t record = 0; !text.empty(); ++record) {
    const std::string_view header = take_line(text);
    if (header.substr(0, 1) != ">" || !is_clean_header(header.substr(1))) return {};
    read.headers.insert(read.headers.end(), header.begin() + 1, header.end());
    read.headers.push_back('\n');
    read.header_offsets.push_back(read.headers.size());

    uint8_t* const start = end;
    while (!text.empty() && text.front() != '>') {
      const std::string_view line = take_line(text);
      if (!encode_line(line, end)) return {};
      end += line.size();
    }
    if (end > start && end[-1] == kStop) --end, read.stops.push_back(record);
    if (end == start || end - start > longest) return {};
    if (may_be_nucleic(start, end - start)) read.suspects.push_back(record);
    *end++ = kEnd;
    read.offsets.push_back(end - read.codes.data());
  }
  read.codes.resize(read.offsets.back());
  return read;
}

}  // namespace lsdbs
