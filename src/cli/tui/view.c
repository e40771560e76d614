#include "view.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"

#define MESSAGE_SECONDS 6

const struct pane *view_pane(enum tab tab) {
    static const struct pane *const panes[TAB_COUNT] = {&functions_pane, &tree_pane, &slow_pane,
                                                        &heap_pane, &samples_pane};
    return panes[tab];
}

struct table *view_table(struct view *view) {
    return view->tab < TAB_NOTES ? &view->tables[view->tab] : NULL;
}

void view_start(struct view *view, const char *title, enum ebprof_column sort, size_t top) {
    *view = (struct view){.top = top};
    snprintf(view->title, sizeof(view->title), "%s", title);
    for (enum tab tab = 0; tab < TAB_NOTES; tab++) {
        const struct pane *pane = view_pane(tab);
        view->tables[tab] = (struct table){
            .columns = pane->columns, .column_count = pane->column_count, .sort = pane->first_sort};
    }
    view->tables[TAB_FUNCTIONS].sort = functions_pane_column(sort);
}

void view_clear(struct view *view) {
    for (enum tab tab = 0; tab < TAB_NOTES; tab++)
        table_free(&view->tables[tab]);
    for (size_t i = 0; i < MAX_MESSAGES; i++)
        free(view->messages[i]);
    trail_free(&view->trail);
    trends_clear(&view->trends);
    *view = (struct view){0};
}

void view_show(struct view *view, const struct ebprof_profile *whole,
               const struct ebprof_profile *interval, bool paused) {
    if (!view->whole && whole &&
        (view->samples_first || whole->functions.count + whole->spans.count == 0))
        view->tab = whole->has_samples ? TAB_SAMPLES : whole->heap ? TAB_HEAP : TAB_FUNCTIONS;
    view->whole = whole;
    view->interval = interval;
    view->paused = paused;
    if (whole)
        trends_note(&view->trends, whole, interval);
    view_arrange(view);
}

void view_show_tab(struct view *view, enum tab tab) {
    view->tab = tab;
    view->helping = view->zoomed = false;
    view->text_scroll = 0;
}

void view_add_message(struct view *view, const char *text) {
    char *copy = strdup(text);
    if (!copy)
        return;
    free(view->messages[MAX_MESSAGES - 1]);
    for (size_t i = MAX_MESSAGES - 1; i > 0; i--)
        view->messages[i] = view->messages[i - 1];
    view->messages[0] = copy;
    view->message_until = clock_now_ns() + MESSAGE_SECONDS * NS_PER_SECOND;
}

const char *view_message(const struct view *view) {
    return clock_now_ns() < view->message_until ? view->messages[0] : NULL;
}

// A pause has no intervals, and is when people read the results so far.
struct pane_source view_source(const struct view *view) {
    const struct pane *pane = view_pane(view->tab);
    bool interval = pane && pane->has_intervals && !view->whole_run && !view->paused &&
                    view->interval && view->interval->duration_ns > 0;
    return (struct pane_source){interval ? view->interval : view->whole, &view->trends,
                                pane ? &view->tables[view->tab] : NULL, view->zoomed};
}

void view_arrange(struct view *view) {
    struct table *table = view_table(view);
    struct pane_source source = view_source(view);
    if (!table)
        return;
    table_empty(table);
    if (source.profile)
        view_pane(view->tab)->fill(table, &source);
    if (!view->full_names)
        table_shorten_names(table);
    bool nested = view->tab == TAB_TREE || view->tab == TAB_SAMPLES;
    table_arrange(table, view->filter, nested ? 0 : view->top);
}

static bool is_timed(const struct ebprof_profile *profile, const struct entry *entry) {
    list_each (row, &profile->functions)
        if (!(*row)->removed && strcmp((*row)->name, entry->name) == 0)
            return true;
    return false;
}

enum tui_request view_go_down(struct view *view, const char **argument) {
    const struct table *table = view->helping ? NULL : view_table(view);
    const struct entry *entry = table ? table_selected(table) : NULL;
    const char *refusal =
        trail_push(&view->trail, entry, entry && is_timed(view->whole, entry), (int)view->tab);
    if (refusal) {
        view_add_message(view, refusal);
        return TUI_NONE;
    }
    *argument = trail_last(&view->trail)->pattern;
    return TUI_ADD_CALLEES;
}

enum tui_request view_go_back(struct view *view, const char **argument) {
    if (!view->trail.count) {
        view_add_message(view, "there is nothing to go back from; c goes down into a function");
        return TUI_NONE;
    }
    *argument = trail_last(&view->trail)->pattern;
    return trail_last(&view->trail)->was_timed ? TUI_REMOVE_CALLEES : TUI_REMOVE;
}

// A step that cannot be undone is dropped all the same, or it would bar the way to those before it.
void view_settle(struct view *view, enum tui_request request, bool done) {
    bool back = request == TUI_REMOVE_CALLEES || request == TUI_REMOVE;
    if (back)
        view_show_tab(view, (enum tab)trail_last(&view->trail)->tab);
    else if (done)
        view_show_tab(view, request == TUI_ADD_CALLEES ? TAB_TREE : TAB_FUNCTIONS);
    if (back || (request == TUI_ADD_CALLEES && !done))
        trail_pop(&view->trail);
    if (done)
        view->filter[0] = '\0'; // It would hide the new rows.
    view_arrange(view);
}
