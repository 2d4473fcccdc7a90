/// @file
/// Operand lists for `wgmma`, whose accumulators are up to 128 separate registers. Inline assembly has no packs, so
/// the preprocessor spells each length.
#pragma once

// clang-format off

/// `KUKRI_WGMMA_<count>(FIRST, NEXT)` lists the assembly operand numbers of `count` accumulators, four at a time.
/// They start at 7, after the instruction's other registers.
#define KUKRI_WGMMA_4(FIRST, NEXT) FIRST(7, 8, 9, 10)
#define KUKRI_WGMMA_8(FIRST, NEXT) KUKRI_WGMMA_4(FIRST, NEXT) NEXT(11, 12, 13, 14)
#define KUKRI_WGMMA_12(FIRST, NEXT) KUKRI_WGMMA_8(FIRST, NEXT) NEXT(15, 16, 17, 18)
#define KUKRI_WGMMA_16(FIRST, NEXT) KUKRI_WGMMA_12(FIRST, NEXT) NEXT(19, 20, 21, 22)
#define KUKRI_WGMMA_20(FIRST, NEXT) KUKRI_WGMMA_16(FIRST, NEXT) NEXT(23, 24, 25, 26)
#define KUKRI_WGMMA_24(FIRST, NEXT) KUKRI_WGMMA_20(FIRST, NEXT) NEXT(27, 28, 29, 30)
#define KUKRI_WGMMA_28(FIRST, NEXT) KUKRI_WGMMA_24(FIRST, NEXT) NEXT(31, 32, 33, 34)
#define KUKRI_WGMMA_32(FIRST, NEXT) KUKRI_WGMMA_28(FIRST, NEXT) NEXT(35, 36, 37, 38)
#define KUKRI_WGMMA_36(FIRST, NEXT) KUKRI_WGMMA_32(FIRST, NEXT) NEXT(39, 40, 41, 42)
#define KUKRI_WGMMA_40(FIRST, NEXT) KUKRI_WGMMA_36(FIRST, NEXT) NEXT(43, 44, 45, 46)
#define KUKRI_WGMMA_44(FIRST, NEXT) KUKRI_WGMMA_40(FIRST, NEXT) NEXT(47, 48, 49, 50)
#define KUKRI_WGMMA_48(FIRST, NEXT) KUKRI_WGMMA_44(FIRST, NEXT) NEXT(51, 52, 53, 54)
#define KUKRI_WGMMA_52(FIRST, NEXT) KUKRI_WGMMA_48(FIRST, NEXT) NEXT(55, 56, 57, 58)
#define KUKRI_WGMMA_56(FIRST, NEXT) KUKRI_WGMMA_52(FIRST, NEXT) NEXT(59, 60, 61, 62)
#define KUKRI_WGMMA_60(FIRST, NEXT) KUKRI_WGMMA_56(FIRST, NEXT) NEXT(63, 64, 65, 66)
#define KUKRI_WGMMA_64(FIRST, NEXT) KUKRI_WGMMA_60(FIRST, NEXT) NEXT(67, 68, 69, 70)
#define KUKRI_WGMMA_68(FIRST, NEXT) KUKRI_WGMMA_64(FIRST, NEXT) NEXT(71, 72, 73, 74)
#define KUKRI_WGMMA_72(FIRST, NEXT) KUKRI_WGMMA_68(FIRST, NEXT) NEXT(75, 76, 77, 78)
#define KUKRI_WGMMA_76(FIRST, NEXT) KUKRI_WGMMA_72(FIRST, NEXT) NEXT(79, 80, 81, 82)
#define KUKRI_WGMMA_80(FIRST, NEXT) KUKRI_WGMMA_76(FIRST, NEXT) NEXT(83, 84, 85, 86)
#define KUKRI_WGMMA_84(FIRST, NEXT) KUKRI_WGMMA_80(FIRST, NEXT) NEXT(87, 88, 89, 90)
#define KUKRI_WGMMA_88(FIRST, NEXT) KUKRI_WGMMA_84(FIRST, NEXT) NEXT(91, 92, 93, 94)
#define KUKRI_WGMMA_92(FIRST, NEXT) KUKRI_WGMMA_88(FIRST, NEXT) NEXT(95, 96, 97, 98)
#define KUKRI_WGMMA_96(FIRST, NEXT) KUKRI_WGMMA_92(FIRST, NEXT) NEXT(99, 100, 101, 102)
#define KUKRI_WGMMA_100(FIRST, NEXT) KUKRI_WGMMA_96(FIRST, NEXT) NEXT(103, 104, 105, 106)
#define KUKRI_WGMMA_104(FIRST, NEXT) KUKRI_WGMMA_100(FIRST, NEXT) NEXT(107, 108, 109, 110)
#define KUKRI_WGMMA_108(FIRST, NEXT) KUKRI_WGMMA_104(FIRST, NEXT) NEXT(111, 112, 113, 114)
#define KUKRI_WGMMA_112(FIRST, NEXT) KUKRI_WGMMA_108(FIRST, NEXT) NEXT(115, 116, 117, 118)
#define KUKRI_WGMMA_116(FIRST, NEXT) KUKRI_WGMMA_112(FIRST, NEXT) NEXT(119, 120, 121, 122)
#define KUKRI_WGMMA_120(FIRST, NEXT) KUKRI_WGMMA_116(FIRST, NEXT) NEXT(123, 124, 125, 126)
#define KUKRI_WGMMA_124(FIRST, NEXT) KUKRI_WGMMA_120(FIRST, NEXT) NEXT(127, 128, 129, 130)
#define KUKRI_WGMMA_128(FIRST, NEXT) KUKRI_WGMMA_124(FIRST, NEXT) NEXT(131, 132, 133, 134)

/// Calls `X(count, next, after_next, ...)` for each count, with the two operand numbers that follow the accumulators.
#define KUKRI_WGMMA_COUNTS(X, ...) \
  X(4, 11, 12, __VA_ARGS__) X(8, 15, 16, __VA_ARGS__) X(12, 19, 20, __VA_ARGS__) \
  X(16, 23, 24, __VA_ARGS__) X(20, 27, 28, __VA_ARGS__) X(24, 31, 32, __VA_ARGS__) \
  X(28, 35, 36, __VA_ARGS__) X(32, 39, 40, __VA_ARGS__) X(36, 43, 44, __VA_ARGS__) \
  X(40, 47, 48, __VA_ARGS__) X(44, 51, 52, __VA_ARGS__) X(48, 55, 56, __VA_ARGS__) \
  X(52, 59, 60, __VA_ARGS__) X(56, 63, 64, __VA_ARGS__) X(60, 67, 68, __VA_ARGS__) \
  X(64, 71, 72, __VA_ARGS__) X(68, 75, 76, __VA_ARGS__) X(72, 79, 80, __VA_ARGS__) \
  X(76, 83, 84, __VA_ARGS__) X(80, 87, 88, __VA_ARGS__) X(84, 91, 92, __VA_ARGS__) \
  X(88, 95, 96, __VA_ARGS__) X(92, 99, 100, __VA_ARGS__) X(96, 103, 104, __VA_ARGS__) \
  X(100, 107, 108, __VA_ARGS__) X(104, 111, 112, __VA_ARGS__) X(108, 115, 116, __VA_ARGS__) \
  X(112, 119, 120, __VA_ARGS__) X(116, 123, 124, __VA_ARGS__) X(120, 127, 128, __VA_ARGS__) \
  X(124, 131, 132, __VA_ARGS__) X(128, 135, 136, __VA_ARGS__)

/// Calls `X(count, number, ...)` for each count, with successive operand numbers from 161.
#define KUKRI_WGMMA_CASES(X, ...) \
  X(4, 161, __VA_ARGS__) X(8, 162, __VA_ARGS__) X(12, 163, __VA_ARGS__) X(16, 164, __VA_ARGS__) \
  X(20, 165, __VA_ARGS__) X(24, 166, __VA_ARGS__) X(28, 167, __VA_ARGS__) X(32, 168, __VA_ARGS__) \
  X(36, 169, __VA_ARGS__) X(40, 170, __VA_ARGS__) X(44, 171, __VA_ARGS__) X(48, 172, __VA_ARGS__) \
  X(52, 173, __VA_ARGS__) X(56, 174, __VA_ARGS__) X(60, 175, __VA_ARGS__) X(64, 176, __VA_ARGS__) \
  X(68, 177, __VA_ARGS__) X(72, 178, __VA_ARGS__) X(76, 179, __VA_ARGS__) X(80, 180, __VA_ARGS__) \
  X(84, 181, __VA_ARGS__) X(88, 182, __VA_ARGS__) X(92, 183, __VA_ARGS__) X(96, 184, __VA_ARGS__) \
  X(100, 185, __VA_ARGS__) X(104, 186, __VA_ARGS__) X(108, 187, __VA_ARGS__) X(112, 188, __VA_ARGS__) \
  X(116, 189, __VA_ARGS__) X(120, 190, __VA_ARGS__) X(124, 191, __VA_ARGS__) X(128, 192, __VA_ARGS__)

#define KUKRI_FIRST_NAMES(w, x, y, z) KUKRI_TEXT(%w, %x, %y, %z)
#define KUKRI_NEXT_NAMES(w, x, y, z) KUKRI_TEXT(, %w, %x, %y, %z)
#define KUKRI_TEXT(...) #__VA_ARGS__

/// The text of `count` accumulators, and the operands that it stands for, of an array `d`.
#define KUKRI_ACCUMULATOR_NAMES(count) " {" KUKRI_WGMMA_##count(KUKRI_FIRST_NAMES, KUKRI_NEXT_NAMES) "}, "
#define KUKRI_ACCUMULATORS(w, x, y, z) , "+r"(d[w - 7]), "+r"(d[x - 7]), "+r"(d[y - 7]), "+r"(d[z - 7])

// clang-format on
