// Each process may have its own proofs, and bind a name to a library of its own.
#include "plan/planning.h"

#include <string.h>

#include "binary/linking.h"

enum { MAX_SLOT_TARGETS = 8 };

// Why uretprobes are ruled out whatever the processes are like; NULL if they are not.
static const char *ban_of(const struct plan_input *input) {
    return input->returns == EBPROF_RETURNS_SITES ? "--returns sites was given"
                                                  : input->no_uretprobe;
}

static bool maps_location(const struct safety_analysis *analysis, struct code_location location) {
    return space_find_object(safety_space(analysis), location.object);
}

static struct safety worst_safety(const struct plan_input *input, struct code_location location) {
    struct safety worst = {false, "no process that maps it has been examined"};
    for (size_t i = 0; i < input->process_count; i++)
        if (maps_location(input->processes[i], location) &&
            !(worst = safety_of_function(input->processes[i], location)).is_proved)
            break;
    return worst;
}

bool question_prepare(const struct planning *planning, struct question question) {
    const struct plan_input *input = planning->input;
    for (size_t i = 0; question.kind == ASK_SAFETY && !ban_of(input) && i < input->process_count;
         i++)
        if (maps_location(input->processes[i], question.location) &&
            !safety_prepare(input->processes[i], question.location, planning->deadline_ns))
            return false;
    return true;
}

bool outlines_prepare(const struct planning *planning, struct object *object) {
    return routines_prepare(planning->input->routines, object, planning->deadline_ns);
}

static void add_once(struct planning *planning, struct locations *found,
                     struct code_location location) {
    list_each (known, found)
        if (memcmp(known, &location, sizeof location) == 0)
            return;
    planning_push(planning, found, location);
}

static struct locations ask_each(struct planning *planning, struct question question) {
    struct code_location at = question.location;
    struct locations found = {0};
    for (size_t i = 0; i < planning->input->process_count; i++) {
        struct safety_analysis *analysis = planning->input->processes[i];
        if (!maps_location(analysis, at))
            continue;
        if (question.kind == ASK_IMPORTERS) {
            const char *name = object_symbol_at(at.object, at.address)->raw_name;
            list_each (loaded, &safety_space(analysis)->objects)
                if (loaded->object == at.object || object_imports(loaded->object, name))
                    add_once(planning, &found, (struct code_location){loaded->object, 0});
            continue;
        }
        struct code_location target = safety_resolve_slot(analysis, at);
        add_once(planning, &found, target);
        if (!target.object || found.count > MAX_SLOT_TARGETS) {
            list_free(&found);
            break;
        }
    }
    return found;
}

static const struct answer *answer_to(struct planning *planning, struct question question) {
    size_t count = HASH_COUNT(planning->answers);
    struct answer *answer = table_find_or_add(planning->answers, question, question);
    planning->failed |= !answer;
    if (HASH_COUNT(planning->answers) == count)
        return answer;
    if (question.kind == ASK_SAFETY)
        answer->safety = worst_safety(planning->input, question.location);
    else
        answer->locations = ask_each(planning, question);
    return answer;
}

struct safety planning_safety(struct planning *planning, struct code_location location) {
    const char *ban = ban_of(planning->input);
    const struct answer *answer =
        ban ? NULL : answer_to(planning, (struct question){location, ASK_SAFETY});
    return answer ? answer->safety : (struct safety){false, ban ? ban : "out of memory"};
}

struct locations planning_ask(struct planning *planning, struct question question) {
    const struct answer *answer = answer_to(planning, question);
    return answer ? answer->locations : (struct locations){0};
}

bool answer_still_holds(struct planning *planning, const struct answer *answer) {
    if (answer->question.kind == ASK_SAFETY)
        return worst_safety(planning->input, answer->question.location).reason ==
               answer->safety.reason;
    struct locations now = ask_each(planning, answer->question);
    bool same = now.count == answer->locations.count &&
                (!now.count ||
                 memcmp(now.items, answer->locations.items, now.count * sizeof *now.items) == 0);
    list_free(&now);
    return same;
}

void answer_free(struct answer *answer) {
    list_free(&answer->locations);

    free(answer);
}
