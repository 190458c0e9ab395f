// The inputs. An element depends only on the seed and its position, so any place can make them all at once.
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include "peer.h"

#include <math.h>
#include <string.h>

typedef enum distribution {
  AS_THE_CASE_SAYS,
  RANDOM,        // Random bits; floats are uniform in 0..1.
  SORTED_RANDOM, // The same, which the runner then sorts.
  NORMAL,
  EXPONENTIAL,
  SKEWED,   // The AND of three random words.
  ZIPF,     // Exponent 1 over 2^20 scattered values.
  NARROW,   // The upper half of the bits is zero.
  PREFIXED, // All but one key in 64 share their upper half.
  FEW,      // 16 scattered values.
  TIED,     // As many scattered values as elements, so that a sort's stability shows.
  CONSTANT,
  ASCENDING,
  DESCENDING,
  NEARLY_SORTED, // Ascending, and then about sqrt(n) random pairs are swapped.
  LOG_UNIFORM,   // Each number of leading zeros is equally likely.
  CELLS,         // Random numbers of as many bits as the case's parameter.
  GRAPH_EDGES,   // R-MAT edges between 2^24 vertices, with the source in the upper half.
  RUNS,          // Runs of equal keys; a new one starts with probability 1/8.
  INDEX,         // 0, 1, 2, ...
  PERMUTATION,   // Each index once, scattered.
  EVEN_OFFSETS,
  POWER_LAW_OFFSETS,
  SPREAD, // Floats of either sign, spread evenly over the 30 binades from 1 up.
} distribution;

typedef struct recipe {
  element_type type;
  distribution shape;
  int64_t length;
  uint64_t seed;
  int64_t parameter; // The case's.
} recipe;

static inline ON_BOTH size_t element_size(element_type type) {
  switch (type) {
  case U8: return 1;
  case F16:
  case BF16:
  case U16: return 2;
  case U64:
  case F64:
  case AFFINE: return 8;
  case U128:
  case RECORD16: return 16;
  case RECORD32: return 32;
  default: return 4;
  }
}

// The output function of SplitMix64.
static inline ON_BOTH uint64_t scramble(uint64_t x) {
  x = (x + 1) * 0x9E3779B97F4A7C15U;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
  x = (x ^ x >> 27) * 0x94D049BB133111EBU;
  return x ^ x >> 31;
}

static inline ON_BOTH uint64_t random_bits(uint64_t seed, int64_t i) { return scramble(seed + (uint64_t)i); }

// Strictly between 0 and 1.
static inline ON_BOTH double unit_interval(uint64_t bits) { return ((double)(int64_t)(bits >> 12) + 0.5) / 0x1p52; }

static inline ON_BOTH double real_at(const recipe *how, int64_t i) {
  const uint64_t bits = random_bits(how->seed, i);
  const float two_pi = 6.2831853F;
  switch (how->shape) {
  case NORMAL: return sqrt(-2 * log(unit_interval(bits))) * cosf(two_pi * (float)unit_interval(scramble(bits)));
  case SPREAD: return ldexp(bits % 2 ? 1 + unit_interval(bits) : -1 - unit_interval(bits), (int)(scramble(bits) % 30));
  case EXPONENTIAL: return -log(unit_interval(bits));
  default: return how->type == F32 ? (double)(int64_t)(bits >> 40) / 0x1p24 : unit_interval(bits);
  }
}

// Inverts the harmonic numbers, which are close to log(k + 1/2) plus Euler's constant.
static inline ON_BOTH uint64_t zipf_rank(uint64_t bits) {
  const double euler = 0.5772156649, log_of_values = 13.8629436112;
  return (uint64_t)(exp(unit_interval(bits) * (log_of_values + euler) - euler) + 0.5);
}

// The partners of two positions differ at random unless their low bits agree.
static inline ON_BOTH uint64_t swapped_position(const recipe *how, uint64_t i) {
  const uint64_t length = (uint64_t)how->length;
  uint64_t root = 1;
  while (root * root < length) root *= 2;
  const uint64_t partner = i ^ scramble(how->seed ^ i % root) % root * root;
  const uint64_t draw = scramble(~how->seed + (i < partner ? i : partner));
  return partner < length && draw % root < 2 ? partner : i;
}

// Each level picks a quadrant of the adjacency matrix, with the probabilities of the Graph 500 benchmark.
static inline ON_BOTH uint64_t graph_edge(uint64_t bits) {
  uint64_t edge = 0;
  for (int level = 0; level < 24; level++) {
    bits = scramble(bits);
    const uint64_t percent = bits % 100, source = percent >= 76, target = percent >= (source ? 95 : 57);
    edge = edge << 1 | source << 32 | target;
  }
  return edge;
}

static inline ON_BOTH uint64_t integer_at(const recipe *how, int64_t i) {
  const uint64_t bits = random_bits(how->seed, i), length = (uint64_t)how->length, large_prime = 2654435761U;
  const int width = element_size(how->type) < 8 ? 8 * (int)element_size(how->type) : 64;
  const uint64_t largest = UINT64_MAX >> (64 - width), lower_half = largest >> width / 2;
  switch (how->shape) {
  case SKEWED: return bits & scramble(bits) & scramble(~bits);
  case ZIPF: return scramble(how->seed ^ zipf_rank(bits));
  case NARROW: return bits & lower_half;
  case PREFIXED: return scramble(bits) % 64 == 0 ? bits : (how->seed & ~lower_half) | (bits & lower_half);
  case FEW: return scramble(how->seed ^ bits % 16);
  case TIED: return scramble(how->seed ^ bits % length);
  case CONSTANT: return how->seed;
  case ASCENDING: return (uint64_t)i * (largest / length);
  case DESCENDING: return largest - (uint64_t)i * (largest / length);
  case NEARLY_SORTED: {
    const uint64_t position = swapped_position(how, (uint64_t)i), step = largest / length;
    return position * step + random_bits(how->seed, (int64_t)position) % (step > 0 ? step : 1);
  }
  case EXPONENTIAL: return (uint64_t)(real_at(how, i) * (double)(largest >> 6));
  case LOG_UNIFORM: return (bits & largest) >> scramble(bits) % (uint64_t)width;
  case CELLS: return bits >> (64 - how->parameter);
  case GRAPH_EDGES: return graph_edge(bits);
  case RUNS:
    while (i > 0 && random_bits(how->seed, i) % 8 != 0) i--;
    return (uint64_t)i;
  case INDEX: return (uint64_t)i;
  case PERMUTATION: return ((uint64_t)i * large_prime + how->seed % length) % length;
  default: return bits;
  }
}

// Cuts off the last digits of a number below 2^16.
static inline ON_BOTH uint16_t half_bits(element_type type, float number) {
  uint32_t bits = 0;
  memcpy(&bits, &number, sizeof bits);
  if (type == BF16) return (uint16_t)(bits >> 16);
  const uint32_t size =
      fabsf(number) < 0x1p-14F ? (uint32_t)(fabsf(number) * 0x1p24F) : (bits << 1 >> 14) - (112 << 10);
  return (uint16_t)(bits >> 31 << 15 | size);
}

static inline ON_BOTH void write_element(void *array, const recipe *how, int64_t i) {
  switch (how->type) {
  case U8: ((uint8_t *)array)[i] = (uint8_t)integer_at(how, i); break;
  case U16: ((uint16_t *)array)[i] = (uint16_t)integer_at(how, i); break;
  case I32:
  case U32: ((uint32_t *)array)[i] = (uint32_t)integer_at(how, i); break;
  case F16:
  case BF16: ((uint16_t *)array)[i] = half_bits(how->type, (float)real_at(how, i)); break;
  case U128:
    ((uint64_t *)array)[2 * i] = random_bits(~how->seed, i);
    ((uint64_t *)array)[2 * i + 1] = integer_at(how, i);
    break;
  case F32: ((float *)array)[i] = (float)real_at(how, i); break;
  case F64: ((double *)array)[i] = real_at(how, i); break;
  case AFFINE: {
    // Reflections with small whole shifts compose exactly, and any two out of order change all that follows.
    const uint64_t bits = random_bits(how->seed, i);
    ((float *)array)[2 * i] = bits >> 63 ? 1.0F : -1.0F;
    ((float *)array)[2 * i + 1] = (float)(bits % 16) - 8;
    break;
  }
  default: {
    // A 64-bit key, and in a record its position.
    const int64_t words = (int64_t)element_size(how->type) / 8;
    ((uint64_t *)array)[i * words] = integer_at(how, i);
    for (int64_t k = 1; k < words; k++) ((uint64_t *)array)[i * words + k] = (uint64_t)(i * k);
  }
  }
}

#endif
