// A line may have several statements, and a compiler may copy each. It has a single place if
// control always meets the same statement first, and no other is a copy or runs in a loop of its
// own.
#include "analysis/line_place.h"

#include <string.h>

#include "analysis/inner_code.h"

enum { MAX_STATEMENTS = 128, MAX_INLINED = 32 };

static const char NO_CODE[] = "has no code", COPIED[] = "has code in several places";

void line_finder_clear(struct line_finder *finder) {
    body_clear(&finder->body);
    code_index_free(finder->index);
}

enum { BEGINS_STATEMENT = 1 << 0, IS_BARRIER = 1 << 1, IS_REACHED = 1 << 2 };

struct search {
    const struct body *body;
    uint8_t *marks;   // For each vertex.
    int32_t *pending; // With room for all of them.
    size_t pending_count;
    bool has_passed_table;
};

static void reach(struct search *search, int32_t vertex) {
    if (vertex == NO_VERTEX || (search->marks[vertex] & IS_REACHED))
        return;
    search->marks[vertex] |= IS_REACHED;
    if (!(search->marks[vertex] & IS_BARRIER))
        search->pending[search->pending_count++] = vertex;
}

static void reach_side_entries(struct search *search) {
    const struct body *body = search->body;
    for (int32_t i = 0; !search->has_passed_table && (size_t)i < body->vertices.count; i++)
        if (body->vertices.items[i].entered_otherwise && i != body->entry)
            reach(search, i);
    search->has_passed_table = true;
}

static void reach_successors(struct search *search, int32_t from) {
    const struct vertex *vertex = &search->body->vertices.items[from];
    reach(search, body_vertex_after(search->body, from));
    reach(search, vertex->jumps_to);
    if (flow_is_computed(vertex->instruction.flow) && !vertex->leaves)
        reach_side_entries(search);
}

// The search will stop at the vertices that have one of these marks.
static void begin_search(struct search *search, unsigned barriers) {
    for (size_t i = 0; i < search->body->vertices.count; i++)
        search->marks[i] =
            (search->marks[i] & BEGINS_STATEMENT) | (search->marks[i] & barriers ? IS_BARRIER : 0);
    search->has_passed_table = false;
}

// Returns how many statements were reached, and one of them.
static size_t finish_search(struct search *search, int32_t *reached) {
    while (search->pending_count)
        reach_successors(search, search->pending[--search->pending_count]);
    size_t count = 0;
    for (int32_t i = 0; (size_t)i < search->body->vertices.count; i++) {
        if ((search->marks[i] & BEGINS_STATEMENT) && (search->marks[i] & IS_REACHED)) {
            *reached = i;
            count++;
        }
    }
    return count;
}

// Code that only an exception leads to cleans up after the line, unless the line has no other.
static size_t find_first(struct search *search, int32_t *first) {
    begin_search(search, BEGINS_STATEMENT);
    reach(search, search->body->entry);
    size_t count = finish_search(search, first);
    if (count)
        return count;
    reach_side_entries(search);
    return finish_search(search, first);
}

// Marks what control can reach from a vertex without passing the first statement.
static void search_from(struct search *search, int32_t from, int32_t first) {
    begin_search(search, 0);
    search->marks[first] |= IS_BARRIER;
    reach_successors(search, from);
    finish_search(search, &from);
}

static const char *why_repeated(struct search *search, struct statements line,
                                const int32_t *vertices, int32_t first) {
    bool follows[MAX_STATEMENTS];
    search_from(search, first, first);
    for (size_t i = 0; i < line.count; i++)
        follows[i] = vertices[i] == first ||
                     (vertices[i] != NO_VERTEX && (search->marks[vertices[i]] & IS_REACHED));
    for (size_t i = 0; i < line.count; i++) {
        if (!follows[i] || vertices[i] == first ||
            !search->body->vertices.items[vertices[i]].in_loop)
            continue;
        search_from(search, vertices[i], first);
        if (search->marks[vertices[i]] & IS_REACHED)
            return "has code both before a loop and in it";
    }
    for (size_t i = 0; i < line.count; i++)
        for (size_t k = 0; k < i && follows[i] && line.items[i].begins && !line.items[i].continues;
             k++)
            if (follows[k] && line.items[k].begins && vertices[k] != vertices[i] &&
                line.items[k].column == line.items[i].column)
                return COPIED;
    return NULL;
}

// Whether an instruction is the line's, or that of a function which the line has inlined. If the
// line itself is in an inlined function, `*inlined` gets that one's name.
static bool is_of_line(struct object *object, elf_address address, const struct statement *line,
                       const char **inlined) {
    struct inlined_call calls[MAX_INLINED];
    size_t count = object_inlined_at(object, address, calls, MAX_INLINED);
    for (size_t i = 0; i <= count; i++) {
        if (statement_is_on(line, i ? calls[i - 1].called_from : object_line_at(object, address))) {
            *inlined = i < count ? calls[i].raw_name : NULL;
            return true;
        }
    }
    return false;
}

static bool owns_code_from(const struct body *body, int32_t vertex, const struct statement *line,
                           const char **inlined) {
    do {
        const struct instruction *instruction = &body->vertices.items[vertex].instruction;
        if (is_of_line(body->object, instruction->address, line, inlined))
            return true;
        vertex = instruction->flow == FLOW_NEXT ? body_vertex_after(body, vertex) : NO_VERTEX;
    } while (vertex != NO_VERTEX && !body_merges_at(body, vertex));
    return false;
}

// A statement with no instructions has the address of what follows it, such as the head of a loop.
// And the table may run copies that lie side by side into one.
static const char *why_misleading(const struct body *body, int32_t vertex,
                                  const struct statement *line) {
    const char *inlined = NULL;
    // Go starts a function again once its stack has grown.
    if (vertex == body->entry && body->vertices.items[vertex].first_jump_here != NO_VERTEX)
        return "is at the start of a function that jumps back there";
    bool is_joined = body_merges_at(body, vertex) && body_vertex_before(body, vertex) != NO_VERTEX;
    if (!owns_code_from(body, vertex, line, &inlined) && is_joined)
        return "has no code of its own";
    return inlined && object_inlined_copies_named(body->object, inlined) > 1 ? COPIED : NULL;
}

// A statement that nothing is left of may have the address of padding, which never runs.
static bool is_in_padding(struct object *object, elf_address address) {
    struct instruction instruction;
    return !object_extent_at(object, address) ||
           (decode(&(struct decoder){.object = object}, address, &instruction) &&
            instruction.is_padding);
}

static struct line_place place_in_body(struct search *search, struct statements line) {
    const struct body *body = search->body;
    int32_t vertices[MAX_STATEMENTS], first = NO_VERTEX;
    for (size_t i = 0; i < line.count; i++) {
        vertices[i] = body_vertex_at(body, line.items[i].address);
        if (!line.items[i].begins)
            continue;
        if (vertices[i] != NO_VERTEX)
            search->marks[vertices[i]] = BEGINS_STATEMENT;
        else if (!is_in_padding(body->object, line.items[i].address))
            return (struct line_place){0, i ? COPIED : "has no code that is seen to run"};
    }
    size_t count = find_first(search, &first);
    if (count != 1)
        return (struct line_place){0, count ? COPIED : NO_CODE};
    return (struct line_place){body->vertices.items[first].instruction.address,
                               why_repeated(search, line, vertices, first)
                                   ?: why_misleading(body, first, line.items)};
}

static bool read_body(struct line_finder *finder, elf_address address) {
    const struct extent *extent = object_extent_at(finder->object, address);
    if (extent == finder->read_around)
        return true;
    body_clear(&finder->body);
    finder->index = finder->index ?: code_index_new(finder->object);
    bool whole = finder->index && body_read_around(finder->index, address, &finder->body);
    finder->read_around = whole ? extent : NULL;
    return whole;
}

bool line_finder_place(struct line_finder *finder, struct statements line,
                       struct line_place *place) {
    bool has_code = line.count;
    while (line.count &&
           !(line.items->begins && object_extent_at(finder->object, line.items->address)))
        line = (struct statements){line.items + 1, line.count - 1};
    *place = (struct line_place){0, line.count ? COPIED
                                    : has_code ? "begins no statement"
                                               : NO_CODE};
    if (!line.count || line.count > MAX_STATEMENTS)
        return true;
    if (!read_body(finder, line.items->address))
        return false;
    size_t size = finder->body.vertices.count;
    if (finder->body.flaw || !size) {
        place->why_none = "is in a function whose code cannot all be followed";
        return true;
    }
    struct search search = {&finder->body, calloc(size, sizeof *search.marks),
                            calloc(size, sizeof *search.pending), 0, false};
    bool whole = search.marks && search.pending;
    if (whole)
        *place = place_in_body(&search, line);
    free(search.marks);
    free(search.pending);
    return whole;
}
