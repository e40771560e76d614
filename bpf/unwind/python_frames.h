// Lists a thread's Python frames, from the interpreter's own records and with no probe in it.
//
// The frames that one call of the evaluation loop runs are a group. Each group has an anchor, which
// tells that call's native frame: the address of something that it keeps on the C stack.
#ifndef EBPROF_BPF_UNWIND_PYTHON_FRAMES_H
#define EBPROF_BPF_UNWIND_PYTHON_FRAMES_H

#include "bpf/unwind/python_lines.h"
#include "bpf/unwind/python_names.h"

enum {
    ANCHOR_NONE = 1,
    ANCHOR_IN_LOOP, // The next native frame whose code is the loop's.
};

enum {
    ENTRY_MASK = 0xffff,
    COPIED_WORDS = 32,
    THREAD_BYTES = 192, // How much of each is read.
    CODE_BYTES = 144,
    OLD_FRAME_BYTES = 112,
    LINE_WINDOW = 64,
    TAGGED_LINE_WORDS = 4,
    MOST_LINE_BYTES = 1 << 15,
    MOST_FRAME_ROUNDS = 1 << 16,
    MOST_THREADS = 1 << 13,
    // pthread_self() is the thread pointer, or within so much below it.
    THREAD_RECORD_BYTES = 4096,
    // A thread that runs no Python searches a list as long as this only so often.
    LONG_THREAD_LIST = 8,
    FAILED_SEARCH_LIFE_NS = 10000000,
    // The GIL's conditions and mutexes.
    GIL_LOCKS = 32,
    GIL_LOCK_BYTES = 176,
    THREAD_CACHE_BITS = 12,
    FRAME_CACHE_BITS = 14,
};

struct bytes_head {
    __u64 length, hash, words[TAGGED_LINE_WORDS];
};

struct python_walk {
    // Each group's anchor, and then its frames. Innermost first.
    __u64 entries[PYTHON_MAX_ENTRIES];
    __u32 count, group; // `group` is the place of the last anchor.
    __u32 next;         // While they are put among the native frames.
    bool is_whole;

    struct python_process python;
    __u64 thread_pointer;
    __u32 pid, searched;
    __u64 interpreter, thread, cframe, frame;
    __u64 copy[COPIED_WORDS]; // Of the struct last read.
    struct bytes_head table_head;

    // Of the frame whose line is being looked for.
    __u64 tag, number, table, table_end;
    bool ends_group, is_tagged_by_contents;
    struct line_search search;
    __u8 window[LINE_WINDOW];
    struct name_scratch name;
};

// Both are hints that others may overwrite at any time. A thread is checked in the process, and a
// frame by a check that a mix of two entries fails.
struct cached_thread {
    __u64 tag, thread;
    __u64 failed_at, first_thread; // Of the last search; the time is 0 if it found frames.
};
struct cached_frame {
    __u64 check, frame;
};
enum { TRANSIENT_CODE = 1 }; // In place of a frame: see tag_by_contents().
ARRAY_MAP(python_thread_cache, struct cached_thread, 1 << THREAD_CACHE_BITS, 0);
ARRAY_MAP(python_frame_cache, struct cached_frame, 1 << FRAME_CACHE_BITS, 0);

// The low bits are the member, whatever its size.
INLINE __u64 copied(const struct python_walk *walk, __u32 offset) {
    return walk->copy[offset / 8 % COPIED_WORDS] >> offset % 8 * 8;
}

// ---- The thread

// Whether `walk->thread` is the wanted thread's state, and has frames. It sets the first.
INLINE bool try_thread(struct task_struct *task, struct python_walk *walk) {
    const struct python_layout *layout = &walk->python.layout;
    python_read(task, walk->copy, THREAD_BYTES, walk->thread);
    if (copied(walk, layout->thread_interpreter) != walk->interpreter ||
        walk->thread_pointer - copied(walk, layout->thread_id) >= THREAD_RECORD_BYTES)
        return false;
    walk->cframe = copied(walk, layout->thread_cframe);
    walk->frame = layout->thread_frame ? copied(walk, layout->thread_frame)
                                       : python_word(task, walk->cframe + layout->cframe_frame);
    return walk->frame;
}

INLINE long thread_step(struct task_struct *task, struct python_walk *walk) {
    const struct python_layout *layout = &walk->python.layout;
    walk->searched++;
    if (walk->thread) {
        if (try_thread(task, walk))
            return STOP;
        walk->thread = copied(walk, layout->thread_next);
        return GO_ON;
    }
    walk->interpreter = python_word(task, walk->interpreter + layout->interpreter_next);
    if (!walk->interpreter)
        return STOP;
    walk->thread = python_word(task, walk->interpreter + layout->interpreter_threads);
    return GO_ON;
}

// ---- Frames

// Null past the end. Linux 6.12 may forget the bounds of a number when it compares another that
// differs by a constant, and the mask makes this one its own.
INLINE __u64 *entry_at(struct python_walk *walk, __u64 index) {
    barrier_var(index);
    index &= ENTRY_MASK;
    barrier_var(index);
    return index < PYTHON_MAX_ENTRIES ? &walk->entries[index] : 0;
}

INLINE void add_entry(struct python_walk *walk, __u64 value) {
    __u64 *entry = entry_at(walk, walk->count);
    if (entry) {
        *entry = value;
        walk->count++;
    }
}

INLINE void end_group(struct python_walk *walk, __u64 anchor) {
    __u64 *entry = walk->group + 1 < walk->count ? entry_at(walk, walk->group) : 0;
    if (!entry)
        return;
    *entry = anchor & FRAME_ADDRESS_MASK ?: ANCHOR_NONE;
    walk->group = walk->count;
    add_entry(walk, ANCHOR_NONE);
}

INLINE void add_frame(struct task_struct *task, struct python_walk *walk, __u64 frame) {
    add_entry(walk, frame);
    if (!walk->ends_group)
        return;
    if (walk->python.minor == 9) {
        end_group(walk, ANCHOR_IN_LOOP);
        return;
    }
    end_group(walk, walk->cframe);
    walk->cframe = python_word(task, walk->cframe + walk->python.layout.cframe_previous);
}

INLINE volatile struct cached_frame *cached_frame_of(__u64 tag) {
    return bpf_map_lookup_elem(&python_frame_cache,
                               ON_STACK((__u32)(tag >> (64 - FRAME_CACHE_BITS))));
}

// 0 if there is none.
INLINE __u64 find_cached_frame(__u64 tag) {
    volatile struct cached_frame *cached = cached_frame_of(tag);
    __u64 frame = cached ? cached->frame : 0;
    return cached && cached->check == unwind_mix(tag, frame) ? frame : 0;
}

INLINE void cache_frame(__u64 tag, __u64 frame) {
    volatile struct cached_frame *cached = cached_frame_of(tag);
    if (cached) {
        cached->frame = frame;
        cached->check = unwind_mix(tag, frame);
    }
}

// Takes the next part of the line table, and adds the frame at the end of that.
INLINE void line_step(struct task_struct *task, struct python_walk *walk) {
    __u64 at = walk->table % LINE_WINDOW;
    bool is_read = at || python_read(task, walk->window, LINE_WINDOW, walk->table);
    if (is_read && walk->table < walk->table_end) {
        __u32 minor = walk->python.minor;
        walk->table += minor < 11 ? 2 : 1;
        if (minor < 11
                ? !line_take_pair(&walk->search, minor, walk->window[at], walk->window[at | 1])
                : !line_take_byte(&walk->search, walk->window[at]))
            return;
    }
    is_read |= walk->table >= walk->table_end;
    __u64 frame = python_frame(walk->number, is_read ? walk->search.line : 0);
    if (is_read)
        cache_frame(walk->tag, frame);
    walk->table = 0;
    add_frame(task, walk, frame);
}

// The address of a code object that has been freed is soon another's. So its tag is of its parts'
// addresses too, and from 3.12 of its number.
INLINE __u64 tag_of_code(const struct python_walk *walk, __u64 code) {
    const struct python_layout *layout = &walk->python.layout;
    __u64 tag = unwind_mix(unwind_mix(1, walk->pid), code);
    tag = unwind_mix(tag, copied(walk, layout->code_qualified_name));
    tag = unwind_mix(tag, copied(walk, layout->code_file));
    tag = unwind_mix(tag, copied(walk, layout->code_lines));
    tag = unwind_mix(tag, (__u32)copied(walk, layout->code_first_line));
    return unwind_mix(tag, layout->code_version ? (__u32)copied(walk, layout->code_version) : 0);
}

// Without a number, code that comes and goes may repeat all those addresses: that of a module or a
// class, and all that was made from a string, whose file is such as "<string>".
INLINE bool may_be_transient(const struct python_walk *walk) {
    enum { CO_OPTIMIZED = 1 };
    const struct python_layout *layout = &walk->python.layout;
    return !layout->code_version &&
           (!(copied(walk, layout->code_flags) & CO_OPTIMIZED) || (__u8)walk->name.file[0] == '<');
}

// Such code goes by its name's hash and its first lines too, which takes two more reads.
INLINE void tag_by_contents(struct task_struct *task, struct python_walk *walk) {
    const struct python_layout *layout = &walk->python.layout;
    struct bytes_head *table = &walk->table_head;
    __u64 tag =
        unwind_mix(walk->tag, python_word(task, copied(walk, layout->code_name) + PYTHON_STR_HASH));
    python_read(task, table, sizeof *table,
                copied(walk, layout->code_lines) + PYTHON_OBJECT_LENGTH);
    for (__u64 i = 0; i < TAGGED_LINE_WORDS && 8 * i < table->length; i++)
        tag = unwind_mix(tag, table->words[i]);
    walk->tag = unwind_mix(tag, table->length);
    walk->is_tagged_by_contents = true;
}

// For the code object in `walk->copy`. It adds the frame, or leaves that to line_step().
INLINE void name_frame(struct task_struct *task, struct python_walk *walk, __s32 position) {
    const struct python_layout *layout = &walk->python.layout;
    walk->number =
        number_names_at(task, &walk->python, &walk->name, copied(walk, layout->code_qualified_name),
                        copied(walk, layout->code_file));
    if (!walk->is_tagged_by_contents && may_be_transient(walk)) {
        cache_frame(walk->tag, TRANSIENT_CODE);
        tag_by_contents(task, walk);
    }
    __u64 table = copied(walk, layout->code_lines);
    __u64 bytes = python_word(task, table + PYTHON_OBJECT_LENGTH);
    walk->search = (struct line_search){.wanted = position < 0 ? 0 : position,
                                        .line = copied(walk, layout->code_first_line)};
    table += PYTHON_BYTES_DATA;
    if (walk->number && bytes <= MOST_LINE_BYTES &&
        python_word(task, table - PYTHON_BYTES_DATA + PYTHON_OBJECT_TYPE) ==
            walk->python.bytes_type &&
        python_read(task, walk->window, LINE_WINDOW, table - table % LINE_WINDOW)) {
        walk->table = table;
        walk->table_end = table + bytes;
    } else {
        add_frame(task, walk, python_frame(walk->number, 0));
    }
}

INLINE long frame_step(struct task_struct *task, struct python_walk *walk) {
    const struct python_layout *layout = &walk->python.layout;
    if (walk->table) {
        line_step(task, walk);
        return GO_ON;
    }
    __u64 frame = walk->frame, size = layout->frame_locals;
    __u32 minor = walk->python.minor;
    walk->is_whole = !frame;
    barrier_var(size);
    if (!frame || walk->count == PYTHON_MAX_ENTRIES ||
        !python_read(task, walk->copy, size < OLD_FRAME_BYTES ? size : OLD_FRAME_BYTES, frame))
        return STOP;
    walk->frame = copied(walk, layout->frame_previous);
    __u8 entry = copied(walk, layout->frame_entry);
    if (minor >= 12 && entry >= PYTHON_OWNED_BY_C) {
        end_group(walk, frame);
        return GO_ON;
    }
    walk->ends_group = minor < 11 || (minor == 11 && entry);
    __u64 code = copied(walk, layout->frame_code) & ~PYTHON_REFERENCE_TAGS;
    __u64 position = copied(walk, layout->frame_position);
    position = minor == 9    ? position
               : minor == 10 ? 2 * position
                             : position - code - layout->code_instructions;
    python_read(task, walk->copy, CODE_BYTES, code);
    if (copied(walk, PYTHON_OBJECT_TYPE) != walk->python.code_type)
        return STOP;
    // From 3.13, the frame that checks the result of an __init__() has no function or file.
    if (minor >= 13 && copied(walk, layout->code_name) == copied(walk, layout->code_file))
        return GO_ON;

    walk->tag = unwind_mix(tag_of_code(walk, code), (__u32)position);
    walk->is_tagged_by_contents = false;
    __u64 known = find_cached_frame(walk->tag);
    if (known == TRANSIENT_CODE) {
        tag_by_contents(task, walk);
        known = find_cached_frame(walk->tag);
    }
    if (known)
        add_frame(task, walk, known);
    else
        name_frame(task, walk, position);
    return GO_ON;
}

// ---- The whole list

struct python_reader {
    struct python_walk *walk;
    struct task_struct *task; // As in state/python.h.
};

static long own_thread_step(__u32 round, struct python_reader *reader) {
    (void)round;
    return thread_step(0, reader->walk);
}

// The verifier goes through a loop's body several times, and through this once.
SHARED int python_own_frame_step(struct python_walk *walk) {
    return wants_stacks() && walk ? (int)frame_step(0, walk) : STOP;
}

static long own_frame_step(__u32 round, struct python_reader *reader) {
    (void)round;
    return python_own_frame_step(reader->walk) == GO_ON ? GO_ON : STOP;
}

static long other_thread_step(__u32 round, struct python_reader *reader) {
    (void)round;
    return thread_step(reader->task, reader->walk);
}

static long other_frame_step(__u32 round, struct python_reader *reader) {
    (void)round;
    return frame_step(reader->task, reader->walk);
}

// Sets `walk->frame` to the thread's innermost, or 0.
INLINE void find_thread(struct python_reader *reader, bool is_own) {
    struct python_walk *walk = reader->walk;
    struct task_struct *task = is_own ? 0 : reader->task;
    const struct python_layout *layout = &walk->python.layout;
    __u64 tag = unwind_mix(unwind_mix(1, walk->pid), walk->thread_pointer);
    struct cached_thread *cached = bpf_map_lookup_elem(
        &python_thread_cache, ON_STACK((__u32)(tag >> (64 - THREAD_CACHE_BITS))));
    walk->frame = 0;
    if (!cached)
        return;
    if (cached->tag != tag)
        *cached = (struct cached_thread){.tag = tag};
    // The newest interpreter comes first. Only its threads are remembered, since a thread of an
    // older one may have entered it since.
    walk->interpreter = python_word(task, walk->python.runtime + layout->runtime_interpreters);
    walk->thread = cached->thread;
    if (!walk->interpreter || (walk->thread && try_thread(task, walk)))
        return;

    // So does the newest thread.
    walk->thread = python_word(task, walk->interpreter + layout->interpreter_threads);
    bool has_failed = cached->first_thread == walk->thread &&
                      bpf_ktime_get_ns() - cached->failed_at < FAILED_SEARCH_LIFE_NS;
    if (!has_failed)
        cached->failed_at = 0;
    cached->first_thread = walk->thread;
    walk->searched = 0;
    __u32 rounds = has_failed ? LONG_THREAD_LIST : MOST_THREADS;
    if (is_own)
        repeat(rounds, own_thread_step, reader);
    else
        repeat(rounds, other_thread_step, reader);
    if (walk->frame)
        cached->thread = walk->thread;
    else if (walk->searched > LONG_THREAD_LIST)
        cached->failed_at = bpf_ktime_get_ns();
}

INLINE bool is_lock_of_gil(struct task_struct *task, const struct python_walk *walk, __u64 futex) {
    const struct python_process *python = &walk->python;
    __u64 gil = python->runtime + python->layout.runtime_gil;
    if (!python->layout.runtime_gil) {
        __u64 interpreter =
            walk->frame ? walk->interpreter
                        : python_word(task, python->runtime + python->layout.runtime_interpreters);
        gil = python_word(task, interpreter + python->layout.interpreter_gil);
    }
    return futex - (gil + GIL_LOCKS) < GIL_LOCK_BYTES;
}

// `futex` is the one that the thread waits on, or 0. Set the walk's first members after `is_whole`.
INLINE void python_list_frames(struct python_reader *reader, bool is_own, __u64 futex) {
    struct python_walk *walk = reader->walk;
    find_thread(reader, is_own);
    walk->count = walk->table = 0;
    walk->is_whole = false;
    if (futex && is_lock_of_gil(is_own ? 0 : reader->task, walk, futex))
        add_entry(walk, python_frame(0, PYTHON_GIL_LINE));
    walk->group = walk->count;
    add_entry(walk, ANCHOR_NONE);
    if (is_own)
        repeat(MOST_FRAME_ROUNDS, own_frame_step, reader);
    else
        repeat(MOST_FRAME_ROUNDS, other_frame_step, reader);
    walk->count -= walk->group + 1 == walk->count; // An anchor with no frames.
}

#endif
