#include "tui.h"

#include <curses.h>

#include "terminal.h"
#include "view.h"

// A flood of input must not keep the caller from its other work.
#define KEYS_PER_CALL 4096

static enum { CLOSED, SHOWING, SUSPENDED, IN_BACKGROUND } state;
static struct view view;

static void redraw(void) {
    if (state != SHOWING)
        return;
    view_draw(&view);
    terminal_show();
}

void tui_open(const char *title, enum ebprof_column sort, size_t top, bool samples_first,
              bool full_names) {
    if (state != CLOSED || !terminal_open())
        return;
    draw_start();
    view_start(&view, title, sort, top);
    view.full_names = full_names;
    view.samples_first = samples_first;
    state = SHOWING;
    redraw();
}

bool tui_is_open(void) {
    return state != CLOSED;
}

void tui_close(void) {
    if (state == CLOSED)
        return;
    terminal_close();
    view_clear(&view);
    state = CLOSED;
}

void tui_update(const struct ebprof_profile *whole, const struct ebprof_profile *interval,
                bool paused) {
    if (state == CLOSED)
        return;
    view_show(&view, whole, interval, paused);
    if (state == IN_BACKGROUND)
        tui_resume();
    else
        redraw();
}

void tui_message(const char *text) {
    if (state == CLOSED)
        return;
    view_add_message(&view, text);
    redraw();
}

void tui_resize(void) {
    if (!tui_wants_input())
        return;
    terminal_fit();
    redraw();
}

void tui_suspend(void) {
    if (state == CLOSED)
        return;
    terminal_leave();
    state = SUSPENDED;
}

void tui_resume(void) {
    if (state == CLOSED)
        return;
    state = terminal_enter() ? SHOWING : IN_BACKGROUND;
    redraw();
}

bool tui_wants_input(void) {
    return state == SHOWING;
}

enum tui_request tui_handle_input(const char **argument) {
    enum tui_request request = TUI_NONE;
    *argument = NULL;
    if (!tui_wants_input())
        return TUI_NONE;
    if (terminal_has_gone())
        return TUI_QUIT;
    for (int count = 0; count < KEYS_PER_CALL && request == TUI_NONE; count++) {
        int key = terminal_read_key();
        if (key == ERR)
            break;
        request = view_press(&view, key, argument);
    }
    redraw();
    return request;
}

enum ebprof_switch tui_feature(void) {
    return view_pane(view.tab)->feature;
}

void tui_settle(enum tui_request request, bool done) {
    if (state != CLOSED)
        view_settle(&view, request, done);
}
