// The programs. The work is in the headers; this file only reads registers and dispatches.
#include "bpf/calls/ptrace_stops.h"
#include "bpf/feature/causes/sleepers.h"
#include "bpf/feature/causes/switches.h"
#include "bpf/feature/latency/pointer_calls.h"
#include "bpf/probes/perform_return.h"
#include "bpf/probes/points.h"
#include "bpf/probes/python.h"
#include "bpf/probes/short_cuts.h"
#include "bpf/state/exit_check.h"

char program_license[] SEC("license") = "Dual MIT/GPL";

// What a session probe returns at an entry.
enum { SESSION_URETPROBE, SESSION_NO_URETPROBE };

INLINE int wants_registers(void) {
    return settings.slow_ns || settings.heap || settings.causes;
}

SHARED int find_jump_target(struct thread *thread, const struct probe *probe) {
    if (thread && probe)
        thread->jump_target = jump_destination(&probe->jump, &thread->saved);
    return 0;
}

// Finds where an indirect jump goes. Hand-written code may pop its return address and jump to it.
INLINE int returns_by_jump(struct thread *thread, const struct pt_regs *regs,
                           const struct probe *probe, __u32 cost_ns) {
    bpf_probe_read_kernel(&thread->saved, sizeof thread->saved, regs);
    find_jump_target(thread, probe);
    thread->cursor.position -= ARCH_CALL_BYTES;
    if (thread->jump_target && pass_exit(thread, thread->jump_target, 0, cost_ns))
        return 1;
    thread->cursor.position += ARCH_CALL_BYTES;
    return 0;
}

INLINE const struct edge_action *edge_taken(const struct pt_regs *regs, const struct probe *probe) {
    if ((probe->flags & PROBE_BRANCH) && regs_take_branch(regs, probe->condition))
        return &probe->edges[1];
    return &probe->edges[0];
}

// Follows the edge that control takes.
INLINE void follow_edge(struct thread *thread, const struct pt_regs *regs,
                        const struct probe *probe, __u32 cost_ns) {
    const struct edge_action *action = edge_taken(regs, probe);
    __u32 kind = action->kind;
    if (kind == EDGE_NONE && !cost_ns)
        return;
    __u64 sp = regs_sp(regs), fp = regs_fp(regs);
    sp = (action->from_fp ? fp : sp) + action->distance;
    place_cursor(thread, regs, probe->flags, sp);

    if (kind == EDGE_EXIT || kind == EDGE_CALLEE_EXIT) {
        __u64 goes_to =
            kind == EDGE_CALLEE_EXIT ? return_address_here(&thread->cursor) | (sp == 0) : 0;
        if (pass_exit(thread, goes_to, 1, cost_ns))
            return;
    } else if (kind == EDGE_LOOP) {
        open_calls_loop(&thread->cursor);
    } else if (kind == EDGE_CALL) {
        if (frame_find(key_here(&thread->cursor)))
            open_calls_discard(&thread->cursor);
    } else if (kind != EDGE_NONE) {
        thread->jump_target =
            jump_is_direct(&probe->jump) ? thread->cursor.ip + probe->jump.displacement : 0;
        if (kind == EDGE_BLIND_TAIL && returns_by_jump(thread, regs, probe, cost_ns))
            return;
        jump_to_tail(thread, probe, kind == EDGE_BLIND_TAIL);
    }
    if (cost_ns)
        charge_innermost(thread, cost_ns);
}

INLINE void sample_hit(struct thread *thread, __u32 index) {
    throw_dice(thread);
    __u64 *hits =
        is_sampled(thread) && control.counting ? bpf_map_lookup_elem(&probe_hits, &index) : 0;
    if (hits)
        ++*hits;
}

// Returns whether the probe has no other use.
INLINE bool handle_python(struct thread *thread, const struct pt_regs *regs,
                          const struct probe *probe) {
    const struct edge_action *action = &probe->python.edges[0];
    if ((probe->flags & PROBE_BRANCH) && regs_take_branch(regs, probe->condition))
        action = &probe->python.edges[1];
    __u64 sp = regs_sp(regs), fp = regs_fp(regs);
    place_cursor(thread, regs, 0, (action->from_fp ? fp : sp) + action->distance);
    if (wants_registers())
        save_registers(&thread->registers, regs, 0);
    save_all_registers(thread, regs);
    const struct word_operand *frame = &probe->python.frame;
    __u64 base = saved_word(&thread->saved, frame->saved_word);
    thread->python.frame = frame->in_memory ? user_word(base + frame->offset) : base;
    if (thread->stopped_at)
        charge_ptrace_stop(thread);
    pass_python(thread, probe, action->kind);
    return !(probe->flags & ~(PROBE_PYTHON | PROBE_BRANCH | PROBE_STEPPED_RETURN)) &&
           !probe->points && !probe->edges[0].kind && !probe->edges[1].kind;
}

// Returns whether a uretprobe is now wanted.
INLINE int handle_probe(struct pt_regs *regs, int can_decline) {
    __u64 cookie = bpf_get_attach_cookie(regs);
    __u32 index = (__u32)cookie, generation = cookie >> 32;
    const struct probe *probe = bpf_map_lookup_elem(&probes, &index);
    if (!probe || control.finished || generation > control.generation)
        return 0;
    // The clock is read first at an exit and last at an entry, to keep the probes out of the time.
    __u32 flags = probe->flags;
    int only_enters = (flags & PROBE_ENTRY) && !probe->edges[0].kind && !probe->edges[1].kind;
    int may_end_call = (flags & PROBE_RETURN_SITE) ||
                       (!(flags & PROBE_INSTANT) && edge_taken(regs, probe)->kind != EDGE_NONE);
    __u64 now = may_end_call || settings.span_count || settings.heap ? bpf_ktime_get_ns() : 0;
    struct thread *thread = current_thread(bpf_get_current_task_btf());
    if (!thread || !cursor_takes_hit(&thread->cursor, regs_ip(regs), generation))
        return 0;
    thread->cursor.now = now;
    if (ARCH_HAS_LINK_REGISTER)
        thread->cursor.link = regs_link(regs);
    thread->is_stepped = flags & PROBE_STEPPED_RETURN;
    thread->paying_row = probe->row;
    if (settings.python && (flags & PROBE_PYTHON) && handle_python(thread, regs, probe))
        return 0;
    locate_python_frame(thread);
    // Only a target's registers are ever written, and never beside a uretprobe.
    int may_perform = settings.performs_returns && !can_decline && (flags & PROBE_PERFORMS_RETURN);
    if (may_perform) {
        prepare_return(thread, regs_ip(regs), regs_sp(regs), regs_flags(regs));
        thread->is_stepped = !thread->returns_to && !(flags & PROBE_ENTRY);
    }
    sample_hit(thread, index);
    if (wants_registers() || (flags & PROBE_DESTRUCTOR))
        save_registers(&thread->registers, regs, flags & PROBE_GO_ARGUMENTS);
    if (settings.fetch_args)
        save_all_registers(thread, regs);
    if (thread->stopped_at)
        charge_ptrace_stop(thread);
    if (flags & PROBE_POINTER_CALL) {
        bpf_probe_read_kernel(&thread->saved, sizeof thread->saved, regs);
        note_pointer_call(thread, probe);
    }
    if (flags & PROBE_LOADER) {
        place_cursor(thread, regs, flags, regs_sp(regs) + probe->entry_distance);
        stop_for_tracer(thread);
    }

    __u32 cost_ns = cost_of(probe)->hit_ns;
    int uretprobe = 0;
    if (flags & PROBE_RETURN_SITE) {
        place_cursor(thread, regs, flags, regs_sp(regs) + probe->return_site_distance);
        if (pass_return_site(thread, probe))
            cost_ns = 0;
    }
    if (flags & (PROBE_ENTRY | PROBE_CALLEE_ENTRY | PROBE_UNWINDER))
        place_cursor(thread, regs, flags, regs_sp(regs) + probe->entry_distance);
    if ((flags & PROBE_UNWINDER) && (flags & PROBE_GO))
        pass_fault(thread);
    if ((flags & (PROBE_ENTRY | PROBE_CALLEE_ENTRY)) == PROBE_CALLEE_ENTRY &&
        !jumped_unseen(thread, frame_find(key_here(&thread->cursor))))
        open_calls_pass_callee(&thread->cursor);
    if (flags & PROBE_ENTRY) {
        thread->cursor.function = regs_ip(regs) - probe->entry_bytes;
        if (settings.fetch_args || settings.slow_ns) {
            thread->fetched.set = probe->fetch_set;
            thread->fetched.entry_identity = probe->identity;
        }
    }
    if (!can_decline && (flags & PROBE_INSTANT)) {
        if ((!may_perform || thread->returns_to) && count_instant_call(thread, probe)) {
            if (may_perform && thread->returns_to)
                perform_return(regs, thread->returns_to);
            return 0;
        }
        thread->cursor.now = bpf_ktime_get_ns();
    }
    if (flags & PROBE_ENTRY) {
        pass_any_switch(thread, probe);
        uretprobe = enter_call(thread, probe, can_decline);
        cost_ns = 0;
    }
    if (flags & PROBE_UNWINDER)
        pass_unwinder(thread);
    if (probe->points)
        pass_points(thread, regs, index, flags);
    if (!only_enters)
        follow_edge(thread, regs, probe, cost_ns);
    heap_count_abandoned(&thread->cursor);

    // Many functions may share an exit or a return site, and the one whose call it ends pays.
    struct counters *counts =
        counters_of(flags & PROBE_ENTRY ? probe->row : thread->paying_row, control.epoch);
    if (counts && control.counting) {
        int pays_return = uretprobe || (!can_decline && (flags & PROBE_URETPROBE));
        // An estimate, so the rare update that a preemption loses is not worth an atomic add.
        counts->cost_ns += cost_of(probe)->hit_ns + (pays_return ? control.return_cost_ns : 0);
    }
    if (may_perform && thread->returns_to)
        perform_return(regs, thread->returns_to);
    return uretprobe;
}

INLINE void handle_return(struct pt_regs *regs) {
    __u64 now = bpf_ktime_get_ns();
    struct thread *thread = control.finished ? 0 : current_thread(bpf_get_current_task_btf());
    if (!thread)
        return;
    thread->cursor.now = now;
    thread->cursor.link = regs_ip(regs);
    thread->is_stepped = 0;
    locate_python_frame(thread);
    if (thread->stopped_at)
        charge_ptrace_stop(thread);
    place_cursor(thread, regs, 0, regs_sp(regs) - ARCH_CALL_BYTES);
    if (wants_registers())
        save_registers(&thread->registers, regs, 0);
    if (settings.fetch_args)
        save_all_registers(thread, regs);
    struct frame *first = frame_find(key_here(&thread->cursor));
    if (first && (first->flags & FRAME_URETPROBE) &&
        !leave_plain_call(thread, first, control.return_cost_ns))
        leave_call(thread, first, control.return_cost_ns);
    heap_count_abandoned(&thread->cursor);
}

const volatile bool never = false;

// From Linux 6.13 the JIT may give a program one stack for each CPU. Probes can be preempted, so
// two threads would share it, and corrupt each other's pointers. A program that has a tail call
// keeps the thread's own stack, even if that is never reached.
INLINE void keep_own_stack(struct pt_regs *regs) {
    if (never)
        bpf_tail_call(regs, 0, 0);
}

// The probes may sleep, so that a string in a page that is not resident can be read.
SEC("uprobe.s")
int on_probe(struct pt_regs *regs) {
    keep_own_stack(regs);
    handle_probe(regs, 0);
    return 0;
}

SEC("uretprobe.s")
int on_return(struct pt_regs *regs) {
    keep_own_stack(regs);
    handle_return(regs);
    return 0;
}

// Both of the above in one probe, which can leave a return alone. The kfunc that tells the two
// runs apart has changed its signature between kernels; the instruction pointer tells as much,
// since the planner never puts a uretprobe at a return address.
SEC("uprobe.s")
int on_session(struct pt_regs *regs) {
    keep_own_stack(regs);
    if (regs_ip(regs) != bpf_get_func_ip(regs)) {
        handle_return(regs);
        return 0;
    }
    return handle_probe(regs, 1) ? SESSION_URETPROBE : SESSION_NO_URETPROBE;
}

SEC("perf_event")
int on_cpu_clock(void *context) {
    sample_cpu(context);
    return 0;
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments) {
    bool is_preempted = arguments[0];
    __u32 state = arguments[3];
    pass_context_switch(arguments, (void *)arguments[1], is_preempted ? TASK_RUNNING : state,
                        (void *)arguments[2]);
    return 0;
}

SEC("tp_btf/sched_waking")
int on_waking(__u64 *arguments) {
    struct thread *thread = watched_thread((void *)arguments[0]);
    if (thread)
        note_waking(arguments, &thread->timeline);
    return 0;
}

// A thread's state is made here, since the scheduler's own programs must not allocate.
SEC("tp_btf/sched_process_fork")
int on_new_task(__u64 *arguments) {
    watch_child((void *)arguments[0], (void *)arguments[1]);
    return 0;
}

SEC("iter.s/task")
int on_visit(struct bpf_iter__task *context) {
    struct task_struct *task = context->task;
    if (task)
        visit_thread(task);
    return 0;
}

__u64 own_cgroup_id = 0;

// It is attached to nothing: user space runs it.
SEC("raw_tp")
int name_own_cgroup(void *context) {
    (void)context;
    name_current_cgroup();
    own_cgroup_id = current_cgroup_id();
    return 0;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *context) {
    const struct task_struct *child = (const void *)context->args[1];
    if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid))
        return 0;
    __u32 parent_pid = current_pid();
    const struct process_record *parent = bpf_map_lookup_elem(&processes, &parent_pid);
    if (!parent || is_own_helper(child))
        return 0;
    __u32 pid = visible_id((__u64)child);
    struct process_record record = {parent->flags};
    if (settings.follow)
        record.flags |= PROCESS_LISTED;
    if (settings.follow || settings.match) {
        if (bpf_map_update_elem(&processes, &pid, &record, BPF_ANY))
            count_loss(LOSS_PROCESSES_FULL);
        else
            stacks_process_forked(parent_pid, pid);
    }
    announce(bpf_map_lookup_elem(&processes, &pid), CONTROL_FORKED, pid, parent_pid);
    return 0;
}

// By PID, the address spaces that may have frames to which none of their threads leads. Only these
// pay for a search when they end.
HASH_MAP(with_strays, __u32, __u64, 1);

// At an exit or an exec, after which the calls and spans that the thread has open never end.
SHARED int release_thread(void) {
    struct thread *thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), 0, 0);
    if (!thread)
        return 0;
    forget_ptrace_stop(thread);
    release_thread_spans(thread);
    if (frames_release_thread(&thread->cursor) && !bpf_map_lookup_elem(&with_strays, &thread->pid))
        bpf_map_update_elem(&with_strays, &thread->pid, &thread->cursor.address_space, BPF_NOEXIST);
    return 0;
}

// Several threads of a process that exits may come here at once.
INLINE void release_strays(__u32 pid) {
    const __u64 *found = bpf_map_lookup_elem(&with_strays, &pid);
    __u64 address_space = found ? *found : 0;
    if (found && bpf_map_delete_elem(&with_strays, &pid) == 0)
        frames_release_process(address_space);
}

SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args *context) {
    release_thread();
    __u32 pid = current_pid();
    release_strays(pid);
    if (bpf_map_lookup_elem(&processes, &pid)) {
        bpf_map_delete_elem(&exit_checks, &pid);
        stacks_process_ended(pid);
        heap_process_ended(pid, 1);
    } else if (settings.causes) {
        stacks_process_ended(pid); // It may have been a waker.
    }
    struct process_record *record = current_record(pid);
    if (record)
        announce(record, CONTROL_EXECUTED, pid,
                 (int)context->args[1] != bpf_get_current_task_btf()->pid);
    if (record && settings.causes)
        renew_thread(false);
    return 0;
}

SEC("raw_tp/sched_process_exit")
int on_task_exit(void *context) {
    (void)context;
    release_thread();
    if (bpf_get_current_task_btf()->signal->live.counter)
        return 0;
    __u32 pid = current_pid();
    release_strays(pid);
    struct control_event event = {
        .kind = CONTROL_EXITED, .pid = pid, .detail = (__u32)bpf_get_current_task_btf()->exit_code};
    // With its name, since it may be gone before user space has read it.
    if (bpf_map_lookup_elem(&processes, &pid) && current_record(pid))
        read_process_comm(event.comm);
    if (bpf_map_delete_elem(&processes, &pid) == 0) {
        stacks_process_ended(pid);
        heap_process_ended(pid, 0);
        event.address = find_missing_probe(pid);
        send_control_event(event);
    } else if (settings.causes) {
        stacks_process_ended(pid);
    }
    return 0;
}
