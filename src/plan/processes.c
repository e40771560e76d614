// Each process may have its own verdicts, and bind a name to a library of its own.
#include "plan/planning.h"

#include <string.h>

#include "binary/linking.h"

enum { MAX_SLOT_TARGETS = 8 };

const char *uretprobe_ban(const struct plan_input *input) {
    return input->returns == EBPROF_RETURNS_SITES ? "--returns sites was given"
                                                  : input->no_uretprobe;
}

struct safety planning_safety(const struct planning *planning, struct code_location location) {
    const struct plan_input *input = planning->input;
    if (uretprobe_ban(input))
        return (struct safety){VERDICT_UNSAFE, uretprobe_ban(input)};
    struct safety worst = {VERDICT_UNSAFE, "no process that maps it has been examined"};
    size_t examined = 0;
    bool may_get_code = false;
    for (size_t i = 0; i < input->process_count; i++) {
        struct safety_analysis *analysis = input->processes[i];
        if (location.object && !space_find_object(safety_space(analysis), location.object))
            continue;
        struct safety safety = location.object ? safety_of_function(analysis, location)
                                               : safety_of_unknown_function(analysis);
        if (!examined || safety.verdict > worst.verdict)
            worst = safety;
        examined++;
        may_get_code |= safety_process_traits(analysis)->may_get_code;
    }
    // One target's uretprobes reach the others too, so none can decline them when it gets new code.
    if (examined > 1 && may_get_code && worst.verdict != VERDICT_CLOSED &&
        worst.verdict != VERDICT_UNSAFE)
        return (struct safety){VERDICT_UNSAFE,
                               "several targets share it, and one may load new code"};
    return worst;
}

bool planning_prepare(const struct planning *planning, struct code_location location,
                      uint64_t deadline_ns) {
    const struct plan_input *input = planning->input;
    for (size_t i = 0; !uretprobe_ban(input) && i < input->process_count; i++)
        if (space_find_object(safety_space(input->processes[i]), location.object) &&
            !safety_prepare(input->processes[i], location, deadline_ns))
            return false;
    return true;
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
        if (!space_find_object(safety_space(analysis), at.object))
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

struct locations planning_ask(struct planning *planning, struct question question) {
    size_t count = HASH_COUNT(planning->answers);
    struct answer *answer = table_find_or_add(planning->answers, question, question);
    if (HASH_COUNT(planning->answers) != count)
        answer->locations = ask_each(planning, question);
    planning->failed |= !answer;
    return answer ? answer->locations : (struct locations){0};
}

bool answer_still_holds(struct planning *planning, const struct answer *answer) {
    struct locations now = ask_each(planning, answer->question);
    bool same = now.count == answer->locations.count &&
                (!now.count ||
                 memcmp(now.items, answer->locations.items, now.count * sizeof *now.items) == 0);
    list_free(&now);
    return same;
}
