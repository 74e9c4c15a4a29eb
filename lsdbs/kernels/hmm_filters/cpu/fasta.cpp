#include "fasta.hpp"

#include <algorithm>
#include <cstring>

#include "../../simd/sequences.hpp"

namespace lsdbs {
namespace {

typedef uint8_t Letters __attribute__((vector_size(kSpareCodes)));

bool is_space(uint8_t c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Encodes the letters at the front of a whole vector of text, and returns how many there are.
int encode_letters(const uint8_t* text, uint8_t* codes) {
  Letters letters;
  std::memcpy(&letters, text, sizeof letters);
  letters = (letters | 32) - 'a';
  std::memcpy(codes, &letters, sizeof letters);
  const auto others = letters > 25;
  uint64_t halves[2];
  std::memcpy(halves, &others, sizeof others);
  if (!(halves[0] | halves[1])) return sizeof letters;
  return halves[0] ? __builtin_ctzll(halves[0]) / 8 : 8 + __builtin_ctzll(halves[1]) / 8;
}

// Returns the code of a residue, or -1.
int code_of(uint8_t c) {
  if (const uint8_t letter = (c | 32) - 'a'; letter < 26) return letter;
  return c == '*' ? kEnd - 1 : c == '.' || c == '_' ? kEnd + 1 : c == '~' ? kEnd + 2 : -1;
}

const uint8_t* line_end(const uint8_t* at, const uint8_t* end) {
  for (const char mark : {'\n', '\r'}) {
    if (const void* found = std::memchr(at, mark, end - at))
      end = static_cast<const uint8_t*>(found);
  }
  return end;
}

}  // namespace

ParsedFasta parse_fasta(const uint8_t* text, int64_t size, uint8_t* codes) {
  const uint8_t *const end = text + size, *at = std::find_if_not(text, end, is_space);
  uint8_t* code = codes;
  ParsedFasta parsed;
  while (at < end && *at == '>') {
    parsed.starts.push_back(at - text);
    const uint8_t* const name =
        std::find_if(at + 1, end, [](uint8_t c) { return c != ' ' && c != '\t'; });
    if (name == end || is_space(*name)) break;
    for (at = line_end(name, end); at < end; ++at) {
      while (end - at > kSpareCodes) {
        const int count = encode_letters(at, code);
        if (count < kSpareCodes) {
          at += count, code += count;
          break;
        }
        at += kSpareCodes, code += kSpareCodes;  // so the next load need not wait for the count
      }
      if (*at == '\n' || *at == '\r' || *at == ' ' || *at == '\t') continue;
      const int own = code_of(*at);
      if (own < 0) break;
      *code++ = own;
    }
    *code++ = kEnd;
    parsed.offsets.push_back(parsed.code_count = code - codes);
  }
  if (at < end) parsed.fault = at - text;
  return parsed;
}

}  // namespace lsdbs
