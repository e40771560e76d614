// The two pages of text: help and notes.
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "causes.h"
#include "view.h"

#define KEY_WIDTH 16

void draw_help(struct sheet *sheet) {
    static const struct {
        const char *keys, *meaning;
    } entries[] = {
        {"1-6 Tab", "choose a pane"},
        {"Up Down j k", "select a line; also PgUp, PgDn, Home and End"},
        {"Left Right < >", "sort by another column; I inverts the order"},
        {"arrows End", "in the samples: select a frame; the heaviest path's end"},
        {"c b", "time the selected function and its callees; go back"},
        {"a", "time one more function, by name"},
        {"o", "switch on this pane's causes, tree, slow calls or heap"},
        {"/", "filter by name; Esc clears the filter"},
        {"Enter", "give the details the whole screen; d hides them"},
        {"- +", "fold or unfold a branch of the tree"},
        {"i", "show the last interval or the whole run"},
        {"t", "trend of calls, time or p99"},
        {"p Space", "pause or resume profiling"},
        {"r", "reset: forget all figures so far"},
        {"m", "put a named mark on the timeline"},
        {"s", "save a report; the ending chooses the format"},
        {"q", "quit, and print the final report"},
        {"", ""},
        {"total, self", "time inside it; less that in other probed functions"},
        {"share", "its part of all functions' self time, or all spans'"},
        {"*", "too short to tell from the probes' own noise"},
        {"+-, ?", "how far probes may have moved the median; by half or more"},
        {"~, throttled", "under --budget, only a part of its calls is counted"},
        {"untimed", "some of its returns cannot be watched; see the notes"},
        {"removed", "no longer timed, since you went back"},
        {"brief", "blocks that were freed soon after their allocation"},
        {"histogram", "green to the median, yellow to p99, red beyond"},
    };
    sheet_rule(sheet, "Help");
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        struct pen pen = sheet_line(sheet);
        pen_right(&pen, KEY_WIDTH, STYLE_ACCENT, entries[i].keys);
        pen_format(&pen, STYLE_PLAIN, "  %s", entries[i].meaning);
    }
    sheet_rule(sheet, "Causes");
    draw_cause_key(sheet);
}

static void draw_losses(struct sheet *sheet, const struct ebprof_profile *profile) {
    sheet_rule(sheet, "Not measured");
    if (profile->lost.count == 0)
        sheet_paragraph(sheet, 2, profile->may_miss_calls ? STYLE_WARNING : STYLE_GOOD,
                        text_for_no_losses(profile->may_miss_calls));
    list_each (loss, &profile->lost) {
        struct pen pen = sheet_line(sheet);
        pen_format(&pen, STYLE_BAD, "  %s: %llu", (*loss)->reason,
                   (unsigned long long)(*loss)->count);
        sheet_paragraph(sheet, 4, STYLE_PLAIN, (*loss)->advice);
    }
}

static void draw_targets(struct sheet *sheet, const struct ebprof_profile *profile) {
    sheet_rule(sheet, "Processes");
    list_each (target, &profile->targets) {
        struct pen pen = sheet_line(sheet);
        pen_format(&pen, STYLE_PLAIN, "%9d  ", (*target)->pid);
        pen_left(&pen, KEY_WIDTH, STYLE_STRONG, (*target)->comm);
        pen_text(&pen, STYLE_WARNING,
                 (*target)->signal   ? " killed  "
                 : (*target)->exited ? " exited  "
                                     : " ");
        pen_text(&pen, STYLE_FAINT, (*target)->executable);
        if ((*target)->cgroup && strcmp((*target)->cgroup, "/") != 0) {
            pen_text(&pen, STYLE_PLAIN, "  in ");
            pen_text(&pen, STYLE_FAINT, (*target)->cgroup);
        }
    }
}

static void draw_findings(struct sheet *sheet, const struct view *view) {
    struct ebprof_write_options options = {
        .size = sizeof options, .format = EBPROF_FORMAT_FINDINGS, .full_names = view->full_names};
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return;
    ebprof_profile_write(view->whole, &options, stream, NULL);
    if (fclose(stream) == 0 && size > 0) {
        sheet_rule(sheet, "Findings");
        for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
            sheet_paragraph(sheet, 2, STYLE_PLAIN, line);
    }
    free(text);
}

void draw_notes(struct sheet *sheet, const struct view *view) {
    const struct ebprof_profile *profile = view->whole;
    if (profile) {
        draw_findings(sheet, view);
        draw_losses(sheet, profile);
        if (profile->warnings.count)
            sheet_rule(sheet, "Warnings");
        for (size_t i = 0; i < profile->warnings.count; i++)
            sheet_paragraph(sheet, 2, STYLE_WARNING, profile->warnings.items[i]);
    }
    if (view->messages[0])
        sheet_rule(sheet, "Messages, newest first");
    for (size_t i = 0; i < MAX_MESSAGES && view->messages[i]; i++)
        sheet_paragraph(sheet, 2, STYLE_PLAIN, view->messages[i]);
    if (profile)
        draw_targets(sheet, profile);
}
