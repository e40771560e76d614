// The state of the live view, which keys change and the screen shows.
#ifndef EBPROF_CLI_TUI_VIEW_H
#define EBPROF_CLI_TUI_VIEW_H

#include "pane.h"
#include "trail.h"
#include "tui.h"

#define MAX_MESSAGES 32
#define INPUT_SIZE 1024

// The tabs before TAB_NOTES are panes.
enum tab { TAB_FUNCTIONS, TAB_TREE, TAB_SLOW, TAB_HEAP, TAB_SAMPLES, TAB_NOTES, TAB_COUNT };

enum prompt { PROMPT_NONE, PROMPT_FILTER, PROMPT_MARK, PROMPT_SAVE, PROMPT_ADD };

struct view {
    char title[256];
    size_t top;
    bool samples_first, full_names;
    const struct ebprof_profile *whole, *interval;
    bool paused;
    struct trends trends;
    struct table tables[TAB_NOTES];
    struct trail trail;

    enum tab tab;
    enum trend_measure trend;
    bool whole_run, hides_details, zoomed, helping;
    int text_scroll; // Of the help, the notes or the zoomed details.
    int page;        // Lines that a page key moves.
    char filter[INPUT_SIZE];

    enum prompt prompt;
    char input[INPUT_SIZE];
    char suggestion[64]; // The answer when the input is empty.
    unsigned marks;

    char *messages[MAX_MESSAGES]; // Newest first.
    uint64_t message_until;       // On the monotonic clock.
};

void view_start(struct view *view, const char *title, enum ebprof_column sort, size_t top);
void view_clear(struct view *view);
void view_show(struct view *view, const struct ebprof_profile *whole,
               const struct ebprof_profile *interval, bool paused);
void view_show_tab(struct view *view, enum tab tab);
void view_add_message(struct view *view, const char *text);

// The message for the status line, or NULL.
const char *view_message(const struct view *view);

// These give NULL for the notes.
const struct pane *view_pane(enum tab tab);
struct table *view_table(struct view *view);

struct pane_source view_source(const struct view *view);

// Brings the present tab's table up to date with the profiles, the filter and the order.
void view_arrange(struct view *view);

// The first two make a request, and the third follows up how it went.
enum tui_request view_go_down(struct view *view, const char **argument);
enum tui_request view_go_back(struct view *view, const char **argument);
void view_settle(struct view *view, enum tui_request request, bool done);

enum tui_request view_press(struct view *view, int key, const char **argument);
void view_draw(struct view *view);

void draw_help(struct sheet *sheet);
void draw_notes(struct sheet *sheet, const struct view *view);

#endif
