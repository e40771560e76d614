// What happens when the interpreter enters, resumes or leaves a Python frame.
//
// An open call is keyed by the address of that frame. From 3.11 nothing sees an exception leave
// one: it is found later to be missing from the interpreter's own stack.
#ifndef EBPROF_BPF_PROBES_PYTHON_H
#define EBPROF_BPF_PROBES_PYTHON_H

#include "bpf/feature/python/rows.h"
#include "bpf/probes/python_generators.h"
#include "bpf/probes/python_sources.h"
#include "bpf/probes/short_cuts.h"

INLINE __u64 python_call_key(const struct thread *thread, __u64 frame) {
    return frame_key(thread->cursor.address_space + 1, frame);
}

// A chosen call takes the program as much work as a native one.
INLINE __u32 chosen_hit_ns(const struct probe *probe) {
    __u32 own_ns = cost_of(probe)->hit_ns, usual_ns = control.costs[0].hit_ns;
    return own_ns > usual_ns ? own_ns : usual_ns;
}

// Sets the cursor's `python_frame` to the caller of a frame.
INLINE void place_at_caller(struct thread *thread, const struct python_process *python,
                            __u64 frame) {
    thread->cursor.python_frame = user_word(frame + python->layout.frame_previous);
}

// ---- Entries

INLINE bool is_first_entry(const struct thread *thread, const struct python_process *python) {
    enum { FIRST_TRACEABLE = 16 }; // So far before the instructions is the number of their RESUME.
    const struct python_layout *layout = &python->layout;
    __u64 position = user_word(thread->python.frame + layout->frame_position);
    if (python->minor < 11)
        return (__s32)position < 0;
    __u64 instructions = thread->python.code + layout->code_instructions;
    return position <= instructions + 2ULL * (__u32)user_word(instructions - FIRST_TRACEABLE);
}

// The search takes a time that depends on how far out that call is.
INLINE struct frame *find_python_caller(struct thread *thread) {
    const struct frame *top = frame_find(thread->cursor.thread_top);
    bool is_far =
        top && (top->flags & FRAME_PYTHON_CALL) && top->python.frame != thread->cursor.python_frame;
    if (is_far)
        begin_work(thread);
    struct frame *caller = open_calls_innermost(&thread->cursor);
    if (is_far)
        end_work(thread);
    return caller;
}

INLINE void describe_python_call(struct thread *thread, const struct python_process *python,
                                 struct frame *frame, __u32 kind) {
    struct python_call *call = &frame->python;
    call->frame = thread->python.frame;
    call->code = thread->python.code;
    call->previous_offset = python->layout.frame_previous;
    call->code_offset = python->layout.frame_code;
    call->kind = kind;
    if (kind)
        call->earlier_callees_ns = call->earlier_cost_ns = call->longest.ns = 0;
    frame->return_address = python->minor < 11 ? return_address_here(&thread->cursor) : 0;
    frame->heap_row = NO_ROW;
    thread->python.has_calls = true;
}

// Returns whether it has charged the hit.
SHARED int enter_python_call(struct thread *thread, const struct probe *probe, __u32 index) {
    struct row *row = settings.python && thread && probe ? row_at(index) : 0;
    const struct python_process *python = row ? python_of(thread) : 0;
    const struct row *interpreter = python ? row_at(probe->python.row) : 0;
    if (!interpreter)
        return false;
    __u32 kind = code_member(thread, python->layout.code_flags) &
                 (CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR);
    __u64 key = python_call_key(thread, thread->python.frame);
    struct frame *frame = frame_find(key);
    place_at_caller(thread, python, thread->python.frame);
    thread->is_at_point = python->minor >= 11;
    if (kind && !is_first_entry(thread, python)) {
        if (!frame || frame->python.code != thread->python.code ||
            !(frame->flags & FRAME_SUSPENDED))
            return false;
        thread->python.resumed = key;
        return true;
    }
    struct frame *parent = find_python_caller(thread);
    if (frame)
        frame_release(key); // Its last call raised, or was never finished.
    if (interpreter->enabled_at == ROW_DISABLED || !counts_thread(thread))
        return false;
    __u32 epoch = control.epoch;
    thread->fetched.set = thread->fetched.entry_identity = 0; // No argument is in a register.
    note_skipped_loop(thread, parent);
    __u32 flags = count_entry(thread, index, row, epoch);
    thread->python.spans_begun = row->spans_begun;
    frame = flags ? frame_claim(&thread->cursor, key) : 0;
    if (!frame) {
        if (flags & FRAME_COUNTED)
            count_untimed(index, epoch, LOSS_FRAMES_FULL, 1);
        return false;
    }
    open_calls_begin(&thread->cursor, frame, parent, parent, index);
    frame->epoch = epoch;
    frame->bias_ns = cost_of(probe)->bias_ns;
    frame->flags =
        flags | FRAME_PYTHON_CALL | (row->flags & ROW_PICKS_CALLEES ? FRAME_PICKS_CALLEES : 0);
    describe_python_call(thread, python, frame, kind);
    if (has_extras())
        prepare_extras(thread, frame);
    if (settings.fetch_args && (flags & FRAME_COUNTED))
        read_python_sources(thread, frame, PYTHON_ENTERS);
    __u64 cost_ns = take_cost(thread, chosen_hit_ns(probe), probe->python.row);
    if (parent) {
        parent->cost_ns += cost_ns;
        note_nesting(row, parent);
    }
    frame->start = bpf_ktime_get_ns();
    return true;
}

// ---- Exits

enum { MAX_UNWOUND_CALLS = 8 };

// Up to 3.10, the call whose evaluation loop returns at the cursor.
SHARED __u64 python_call_at_cursor(const struct thread *thread) {
    if (!settings.python || !thread)
        return 0;
    const struct frame *frame = frame_find(thread->cursor.thread_top);
    for (int i = 0; frame && frame->position <= thread->cursor.position && i < MAX_UNWOUND_CALLS;
         i++) {
        if (frame->position == thread->cursor.position && (frame->flags & FRAME_PYTHON_CALL))
            return frame->key;
        frame = frame_find(key_above(frame));
    }
    return 0;
}

enum old_exit { OLD_YIELDED, OLD_RETURNED, OLD_RAISED, OLD_NEVER_BEGAN };

// Up to 3.10, the frame shows how its loop has ended.
INLINE enum old_exit old_exit_of(const struct python_process *python,
                                 const struct python_call *call) {
    enum { STACK_TOP_3_9 = 72, STATE_3_10 = 108, SUSPENDED = 0xff, RETURNED = 1 };
    enum { CODE_BYTECODE = 48, RETURN_VALUE = 83 };
    __s32 position = (__s32)user_word(call->frame + python->layout.frame_position);
    if (position < 0)
        return OLD_NEVER_BEGAN;
    if (python->minor == 10) {
        __u8 state = user_word(call->frame + STATE_3_10);
        return state == SUSPENDED ? OLD_YIELDED : state == RETURNED ? OLD_RETURNED : OLD_RAISED;
    }
    if (call->kind && user_word(call->frame + STACK_TOP_3_9))
        return OLD_YIELDED;
    __u8 opcode;
    read_user(&opcode, 1, user_word(call->code + CODE_BYTECODE) + PYTHON_BYTES_DATA + position);
    return opcode == RETURN_VALUE ? OLD_RETURNED : OLD_RAISED;
}

// One that was refused for the recursion limit, or closed before its start, was no call.
INLINE void drop_raised_call(struct thread *thread, struct frame *frame, bool has_begun) {
    struct counters *counts = counters_of(frame->row, frame->epoch);
    if (counts && !has_begun && (frame->flags & FRAME_COUNTED) && frame->epoch == control.epoch)
        __sync_fetch_and_add(&counts->entries, -1);
    abandon_frame(&thread->cursor, frame);
    set_top(&thread->cursor, frame_find(key_above(frame)));
    frame_release(frame->key);
}

// Makes the call the thread's innermost, as those beneath it have raised.
INLINE void unwind_to_python_call(struct thread *thread, const struct python_process *python,
                                  const struct frame *frame) {
    struct cursor *cursor = &thread->cursor;
    if (cursor->thread_top == frame->key)
        return;
    place_at_caller(thread, python, frame->python.frame);
    cursor->ending_call = frame->key;
    open_calls_unwind_to(cursor, frame);
    cursor->ending_call = 0;
}

// Returns whether it has charged the hit.
SHARED int leave_python_call(struct thread *thread, const struct probe *probe, struct frame *frame,
                             __u32 action) {
    if (!settings.python || !thread || !probe || !frame)
        return false;
    const struct python_process *python = python_of(thread);
    const struct row *interpreter = row_at(probe->python.row);
    if (!python || !interpreter)
        return false;
    // A call from before the probes were last put in may be an earlier one at the same address.
    if (frame->start < interpreter->enabled_at || interpreter->enabled_at == ROW_DISABLED)
        frame->flags &= ~FRAME_COUNTED;
    enum old_exit old_exit = action == PYTHON_LEAVES   ? old_exit_of(python, &frame->python)
                             : action == PYTHON_YIELDS ? OLD_YIELDED
                                                       : OLD_RETURNED;
    unwind_to_python_call(thread, python, frame);
    thread->is_at_point = action != PYTHON_LEAVES;
    if (old_exit >= OLD_RAISED) {
        drop_raised_call(thread, frame, old_exit == OLD_RAISED);
        return false;
    }
    if (old_exit == OLD_YIELDED) {
        suspend_call(thread, frame, take_cost(thread, chosen_hit_ns(probe), probe->python.row));
        return true;
    }
    // The short cut would leave a result unread.
    if (!settings.fetch_args && !(frame->flags & FRAME_RESUMED) &&
        leave_plain_call(thread, frame, chosen_hit_ns(probe)))
        return true;
    if (ARCH_HAS_LINK_REGISTER)
        thread->cursor.link = frame->return_address;
    if (settings.fetch_args && (frame->flags & FRAME_COUNTED))
        read_python_sources(thread, frame, action);
    if (settings.slow_ns)
        take_slow_stack(thread, frame);
    if (frame->flags & FRAME_RESUMED)
        close_resumed_call(thread, frame, chosen_hit_ns(probe));
    else
        close_frame(thread, frame, chosen_hit_ns(probe));
    return true;
}

// The open call that a frame which is leaving belongs to; null if it is not chosen. A call that has
// raised may have left one at the same address.
INLINE struct frame *leaving_call(const struct thread *thread, __u32 action) {
    if (action == PYTHON_LEAVES)
        return frame_find(python_call_at_cursor(thread));
    struct frame *frame = frame_find(python_call_key(thread, thread->python.frame));
    if (!frame || (action == PYTHON_YIELDS && (frame->flags & FRAME_SUSPENDED)))
        return 0;
    __u64 code = user_word(thread->python.frame + frame->python.code_offset);
    return (code & ~PYTHON_REFERENCE_TAGS) == frame->python.code ? frame : 0;
}

// ---- Hits

// At a hit outside the interpreter, so that a Python call which has raised is not taken for the
// caller.
INLINE void locate_python_frame(struct thread *thread) {
    if (settings.python && thread->python.has_calls)
        thread->cursor.python_frame = innermost_python_frame(thread, false);
}

// If the innermost call has raised, it hands this on to its caller.
INLINE void charge_unchosen_hit(struct thread *thread, const struct probe *probe) {
    struct frame *top = frame_find(thread->cursor.thread_top);
    __u64 cost_ns = take_cost(thread, cost_of(probe)->hit_ns, probe->python.row);
    struct row *interpreter = top ? row_at(probe->python.row) : 0;
    if (!interpreter)
        return;
    top->cost_ns += cost_ns;
    note_nesting(interpreter, top);
}

// Every other hit reads as much as an entry does.
INLINE void rehearse_call(struct thread *thread) {
    if (thread->dice++ % 2)
        return;
    thread->python.code = user_word(thread->cursor.position);
    read_user(thread->python.code_words, CODE_BYTES_READ, thread->cursor.position);
}

// The cursor is placed, and the thread's `python.frame` is set. Each step is called from here, to
// leave it enough of the kernel's eight call frames for a walk.
INLINE void pass_python(struct thread *thread, const struct probe *probe, __u32 action) {
    struct python_thread *hit = &thread->python;
    struct frame *leaving = 0;
    bool is_charged = false;
    hit->resumed = hit->spans_begun = 0;
    if (action == PYTHON_ENTERS) {
        __u32 row = python_row_entered(thread);
        is_charged = row != NO_ROW && enter_python_call(thread, probe, row);
        if (settings.fetch_args && hit->spans_begun)
            read_span_sources(thread, hit->spans_begun);
    } else if (action == PYTHON_RUNS_MACHINE_CODE) {
        if (control.counting)
            count_loss(LOSS_PYTHON_JIT);
    } else if (action == PYTHON_REHEARSES) {
        rehearse_call(thread);
    } else if (action != PYTHON_NO_ACTION) {
        hit->entered = 0;
        leaving = leaving_call(thread, action);
    }
    // An exception that is thrown into a generator resumes it unseen.
    if (leaving && (leaving->flags & FRAME_SUSPENDED)) {
        hit->resumed = leaving->key;
        thread->is_at_point = true;
        thread->cursor.python_frame = user_word(hit->frame + leaving->python.previous_offset);
    }
    if (hit->resumed)
        resume_call(thread, frame_find(hit->resumed), probe->python.row,
                    leaving ? 0 : chosen_hit_ns(probe));
    if (leaving) {
        thread->cursor.now = bpf_ktime_get_ns();
        is_charged = leave_python_call(thread, probe, leaving, action);
    }
    thread->is_at_point = false;
    if (!is_charged)
        charge_unchosen_hit(thread, probe);
    struct counters *counts = counters_of(probe->python.row, control.epoch);
    if (counts && control.counting) {
        counts->cost_ns += is_charged ? chosen_hit_ns(probe) : cost_of(probe)->hit_ns;
        counts->entries += action == PYTHON_ENTERS;
    }
}

#endif
