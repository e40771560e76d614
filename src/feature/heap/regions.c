#include "feature/heap/regions.h"

#include <errno.h>
#include <search.h>
#include <unistd.h>

// The end is not rounded to a page, since bytes count as the program asked for them.
struct piece {
    uint64_t start, end;
    struct region *region;
};

// Pieces never overlap, so a range is equal to any that it touches.
static int compare_pieces(const void *left, const void *right) {
    const struct piece *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static struct piece *find_piece(const struct regions *regions, uint64_t start, uint64_t end) {
    struct piece range = {start, end, NULL};
    struct piece **found = start < end ? tfind(&range, &regions->pieces, compare_pieces) : NULL;
    return found ? *found : NULL;
}

static bool add_piece(struct regions *regions, struct piece value) {
    struct piece *piece = malloc(sizeof *piece);
    if (!piece)
        return false;
    *piece = value;
    struct piece **added = tsearch(piece, &regions->pieces, compare_pieces);
    if (!added || *added != piece) {
        free(piece);
        return false;
    }
    value.region->pieces++;
    return true;
}

bool regions_add(struct regions *regions, uint64_t start, uint64_t bytes, struct region region) {
    struct region *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = region;
    added->pieces = 0;
    if (start + bytes > start && add_piece(regions, (struct piece){start, start + bytes, added}))
        return true;
    free(added);
    return false;
}

const struct region *regions_at(const struct regions *regions, uint64_t address) {
    const struct piece *piece = find_piece(regions, address, address + 1);
    return piece ? piece->region : NULL;
}

static bool cut_piece(struct regions *regions, struct piece *piece, uint64_t start, uint64_t end,
                      region_release_fn *release, void *context) {
    struct piece whole = *piece;
    start = start > whole.start ? start : whole.start;
    end = end < whole.end ? end : whole.end;
    if (start > whole.start) {
        piece->end = start;
        if (end < whole.end && !add_piece(regions, (struct piece){end, whole.end, whole.region})) {
            *piece = whole;
            return false;
        }
    } else if (end < whole.end) {
        piece->start = end;
    } else {
        tdelete(piece, &regions->pieces, compare_pieces);
        free(piece);
        whole.region->pieces--;
    }
    bool last = whole.region->pieces == 0;
    if (release)
        release(whole.region, start, end - start, last, context);
    if (last)
        free(whole.region);
    return true;
}

int regions_remove(struct regions *regions, uint64_t start, uint64_t bytes,
                   region_release_fn *release, void *context) {
    uint64_t page = (uint64_t)getpagesize(), end = start + (bytes + page - 1) / page * page;
    int touched = 0;
    for (struct piece *piece; (piece = find_piece(regions, start, end)); touched++)
        if (!cut_piece(regions, piece, start, end, release, context))
            return -ENOMEM;
    return touched;
}

void regions_clear(struct regions *regions, region_release_fn *release, void *context) {
    for (struct piece *piece; (piece = find_piece(regions, 0, UINT64_MAX));)
        cut_piece(regions, piece, 0, UINT64_MAX, release, context);
}
