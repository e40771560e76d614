#include "feature/budget/levels.h"

uint32_t window_level(uint64_t number, uint32_t disturbed) {
    if (number % 2 || !disturbed)
        return ALL_LEVELS;
    int skipped = __builtin_ctzll(number / 2 + 1) % __builtin_popcount(disturbed);
    for (; skipped > 0; skipped--)
        disturbed &= disturbed - 1;
    return (uint32_t)__builtin_ctz(disturbed);
}
