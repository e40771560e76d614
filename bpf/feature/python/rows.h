// Finds the row of the Python function that a thread is entering. Every call pays for this.
#ifndef EBPROF_BPF_FEATURE_PYTHON_ROWS_H
#define EBPROF_BPF_FEATURE_PYTHON_ROWS_H

#include "bpf/feature/python/parameters.h"

struct python_row {
    __u32 index;
    __u16 edition; // Of the rules that gave it its meaning.
    __u16 is_callee;
};

// Each word is a code object's tag over its row, which is NO_ROW if it is not chosen.
struct python_row_pair {
    __u64 words[2];
};

ARRAY_MAP(python_row_cache, struct python_row_pair, 1, 0);
HASH_MAP(python_rows, __u64, struct python_row, 1); // By the hash of its names.
HASH_MAP(python_announcements, __u32, struct python_announcement, 1);
HASH_MAP(python_seen, __u64, struct python_seen, 1);

enum { CODE_BYTES_READ = 176, UNKNOWN_ROW = MAX_ROWS };

// ---- A function's first call

INLINE void remember_name(struct python_scratch *scratch, __u64 identity) {
    if (bpf_map_lookup_elem(&python_seen, &identity))
        return;
    struct python_seen *seen = &scratch->seen;
    bpf_probe_read_kernel_str(seen->function, sizeof seen->function,
                              scratch->function.names[PYTHON_FUNCTION]);
    bpf_probe_read_kernel_str(seen->module, sizeof seen->module,
                              scratch->function.names[PYTHON_MODULE]);
    bpf_map_update_elem(&python_seen, &identity, seen, BPF_NOEXIST);
}

// Returns whether that has changed it. Several code objects may share a row, so one adds to it.
INLINE bool give_meaning(struct row *row, struct python_meaning *meaning, bool replaces) {
    __u32 events = ROW_TELLS_START | ROW_TELLS_END;
    struct python_meaning old = {row->groups,
                                 row->flags & ~events,
                                 row->spans_begun,
                                 row->spans_ended,
                                 {row->python_sources[0], row->python_sources[1]}};
    if (!replaces)
        add_meaning(meaning, &old);
    row->groups = meaning->groups;
    row->spans_begun = meaning->spans_begun;
    row->spans_ended = meaning->spans_ended;
    row->python_sources[0] = meaning->sources[0];
    row->python_sources[1] = meaning->sources[1];
    row->flags = (row->flags & events) | meaning->flags;
    return meaning->flags != old.flags || meaning->groups != old.groups ||
           meaning->spans_begun != old.spans_begun || meaning->spans_ended != old.spans_ended;
}

// The event only wakes user space, which also looks by itself.
INLINE void announce_row(__u32 index, const struct python_announcement *function) {
    // The kernel's cache of free entries can run dry for a moment.
    long failure = bpf_map_update_elem(&python_announcements, &index, function, BPF_ANY);
    if (failure && bpf_map_update_elem(&python_announcements, &index, function, BPF_ANY))
        count_loss(LOSS_PYTHON_ROWS);
    __sync_fetch_and_add(&python_control.announcements, 1);
    struct event *event = reserve_event(sizeof *event, SHARE_OF_FLOODS);
    if (event) {
        *event = (struct event){.kind = EVENT_PYTHON_ROW};
        bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
    }
}

// Another process may be calling the same function, so the row has its meaning before it can be
// found.
INLINE struct python_row *add_row(struct python_scratch *scratch, __u64 identity) {
    __u32 room = settings.row_capacity - settings.first_python_row;
    if (python_control.rows_taken >= room)
        return 0;
    struct python_row new = {settings.first_python_row +
                                 __sync_fetch_and_add(&python_control.rows_taken, 1),
                             python_control.edition, false};
    struct row *row = row_at(new.index);
    if (!row)
        return 0;
    row->flags = python_control.new_row_flags;
    give_meaning(row, &scratch->function.meaning, true);
    barrier_release();
    if (!bpf_map_update_elem(&python_rows, &identity, &new, BPF_NOEXIST))
        announce_row(new.index, &scratch->function);
    return bpf_map_lookup_elem(&python_rows, &identity);
}

// For the function in the scratch, once the rules have been applied.
SHARED int python_take_row(__u64 identity, int is_callee) {
    struct python_scratch *scratch = settings.python ? own_python_scratch() : 0;
    if (!scratch)
        return UNKNOWN_ROW;
    remember_name(scratch, identity);
    struct python_meaning *meaning = &scratch->function.meaning;
    struct python_row *known = bpf_map_lookup_elem(&python_rows, &identity);
    __u16 edition = python_control.edition;
    is_callee = !scratch->is_excluded &&
                (is_callee || (known && known->is_callee && known->edition == edition));
    meaning->flags |= is_callee ? ROW_TIMED : 0;
    bool is_wanted = meaning->flags || meaning->spans_begun || meaning->spans_ended;
    if (!known && is_wanted && !(known = add_row(scratch, identity))) {
        count_loss(LOSS_PYTHON_ROWS);
        return UNKNOWN_ROW;
    }
    struct row *row = known ? row_at(known->index) : 0;
    if (!row)
        return NO_ROW;
    if (give_meaning(row, meaning, known->edition != edition))
        announce_row(known->index, &scratch->function);
    known->edition = edition;
    known->is_callee = is_callee;
    return is_wanted ? (int)known->index : NO_ROW;
}

// Returns UNKNOWN_ROW, and counts a loss, if it cannot tell or there is no room.
SHARED int python_choose_row(const struct thread *thread, const struct python_process *python,
                             int is_callee) {
    struct python_scratch *scratch = settings.python ? own_python_scratch() : 0;
    __u64 identity = scratch ? python_read_names(thread, python, scratch) : 0;
    if (!identity) {
        count_loss(LOSS_PYTHON_UNREAD);
        return UNKNOWN_ROW;
    }
    apply_rules(scratch);
    python_check_sources(thread, python, scratch);
    return python_take_row(identity, is_callee);
}

// ---- Later calls

// A code object's address is soon another's once it is freed, and so are those of its parts. From
// 3.12 each has a number of its own.
INLINE __u64 tag_of_entered_code(const struct thread *thread, const struct python_layout *layout) {
    __u64 tag =
        unwind_mix(thread->cursor.address_space + python_control.edition, thread->python.code);
    tag = unwind_mix(tag, code_member(thread, layout->code_qualified_name));
    tag = unwind_mix(tag, code_member(thread, layout->code_file));
    tag = unwind_mix(tag, code_member(thread, layout->code_lines));
    return unwind_mix(tag,
                      (__u32)code_member(thread, layout->code_version ?: layout->code_first_line));
}

// Before 3.12, the count by which the interpreter warms code up shows that it has never run. In
// 3.11 the probe may come just after that is raised.
INLINE bool is_new_code(const struct thread *thread, __u32 minor) {
    enum { RUNS_3_10 = 168, WARMUP_3_11 = 52, FIRST_WARMUP = -8 };
    return minor == 11 ? (__s16)code_member(thread, WARMUP_3_11) <= FIRST_WARMUP + 1
                       : minor < 11 && !(__u32)code_member(thread, RUNS_3_10);
}

// Whether its caller is the innermost open call, and that one's callees are wanted.
INLINE bool is_wanted_callee(const struct thread *thread, const struct python_process *python) {
    const struct frame *top = settings.tree ? frame_find(thread->cursor.thread_top) : 0;
    if (!top || !(top->flags & FRAME_PICKS_CALLEES))
        return false;
    const struct python_layout *layout = &python->layout;
    __u64 caller = user_word(thread->python.frame + layout->frame_previous);
    if (python->minor >= 12 && (__u8)user_word(caller + layout->frame_entry) >= PYTHON_OWNED_BY_C)
        caller = user_word(caller + layout->frame_previous);
    return caller == top->python.frame && python_code_of(0, python, caller) == top->python.code;
}

// When monitoring has changed, the interpreter brings the code up to date, and then runs the
// instruction that enters it once more.
INLINE bool enters_again(struct thread *thread, const struct python_layout *layout, __u64 code) {
    struct python_thread *hit = &thread->python;
    __u64 version = layout->code_monitoring ? code_member(thread, layout->code_monitoring) : 0;
    bool is_repeat = hit->entered == hit->frame && hit->code == code && hit->monitoring != version;
    hit->entered = hit->frame;
    hit->code = code;
    hit->monitoring = version;
    return is_repeat;
}

// NO_ROW unless it is chosen. The thread then has its code object, and a copy of that.
SHARED int python_row_entered(struct thread *thread) {
    if (!settings.python || !thread)
        return NO_ROW;
    const struct python_process *python = python_of(thread);
    __u64 code = python ? user_word(thread->python.frame + python->layout.frame_code) : 0;
    code &= ~PYTHON_REFERENCE_TAGS;
    if (!python ||
        (!read_user(thread->python.code_words, CODE_BYTES_READ, code) &&
         bpf_copy_from_user(thread->python.code_words, CODE_BYTES_READ, (const void *)code)) ||
        code_member(thread, PYTHON_OBJECT_TYPE) != python->code_type) {
        thread->python.address_space = 0; // Its interpreter may have been loaded afresh.
        if (control.counting)
            count_loss(LOSS_PYTHON_UNREAD);
        return NO_ROW;
    }
    if (enters_again(thread, &python->layout, code))
        return NO_ROW;
    __u64 tag = tag_of_entered_code(thread, &python->layout) * MAX_ROWS | 1ULL << 63;
    volatile struct python_row_pair *pair = bpf_map_lookup_elem(
        &python_row_cache, ON_STACK((__u32)(tag >> 32) % (1U << (PYTHON_ROW_CACHE_BITS - 1))));
    if (!pair)
        return NO_ROW;
    __u64 latest = pair->words[0], row = latest ^ tag;
    if (row >= MAX_ROWS)
        row = pair->words[1] ^ tag;
    bool is_callee = (row == NO_ROW || row >= MAX_ROWS) && is_wanted_callee(thread, python);
    if (row < MAX_ROWS && !is_callee && !is_new_code(thread, python->minor))
        return (int)row;
    begin_work(thread);
    row = python_choose_row(thread, python, is_callee);
    end_work(thread);
    if (row >= MAX_ROWS)
        return NO_ROW;
    pair->words[1] = latest;
    pair->words[0] = tag | row;
    return (int)row;
}

#endif
