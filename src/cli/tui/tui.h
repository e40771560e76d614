// The full-screen live view, on standard input and output. The caller owns the poll loop, the
// timers, the profiler and SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT and SIGWINCH. While a view is
// open, it catches the other fatal signals, to restore the terminal before they take effect.
#ifndef EBPROF_CLI_TUI_H
#define EBPROF_CLI_TUI_H

#include <ebprof.h>

enum tui_request {
    TUI_NONE,
    TUI_QUIT,  // Also when the terminal has gone.
    TUI_PAUSE, // Pause, or resume if paused.
    TUI_RESET,
    TUI_MARK,      // The argument is the mark's name.
    TUI_SAVE,      // The argument is a file name, whose ending gives the format.
    TUI_SWITCH_ON, // See tui_feature().

    // The argument is a pattern, and the caller answers with tui_settle().
    TUI_ADD,
    TUI_ADD_CALLEES, // Time the function and its callees.
    TUI_REMOVE_CALLEES,
    TUI_REMOVE, // The function and its callees.
};

// It stays closed when the terminal cannot show it, or this is a background job. While it is
// closed, the other functions do nothing. `title` is untrusted, and a `top` of 0 shows all rows.
// It starts on the samples if there are no rows, or with `samples_first` even if there are.
void tui_open(const char *title, enum ebprof_column sort, size_t top, bool samples_first,
              bool full_names);
bool tui_is_open(void);

// Restores the terminal.
void tui_close(void);

// Shows new profiles. Both must stay valid until the next update or the close; the
// earlier ones may be freed before this call. `interval` may be NULL.
void tui_update(const struct ebprof_profile *whole, const struct ebprof_profile *interval,
                bool paused);

// Shows untrusted text on the status line for a while, and keeps it in the notes pane.
void tui_message(const char *text);

// After SIGWINCH.
void tui_resize(void);

// Before stopping for SIGTSTP, and after SIGCONT. Continued in the background, the view stays
// suspended until a later tui_resume() or tui_update() finds it in the foreground.
void tui_suspend(void);
void tui_resume(void);

// Whether to poll standard input: false while the view is suspended or closed.
bool tui_wants_input(void);

// Call when standard input is readable or hung up. It never blocks, and stops at the first
// request, so call it until it returns TUI_NONE or TUI_QUIT. `*argument` is valid until then.
enum tui_request tui_handle_input(const char **argument);

// What the present pane can switch on.
enum ebprof_switch tui_feature(void);

// Says whether a change to what is profiled was made. It ends the life of the request's argument.
void tui_settle(enum tui_request request, bool done);

#endif
