// What each key does.
#include <curses.h>
#include <limits.h>
#include <string.h>
#include <time.h>

#include "flame.h"
#include "view.h"

#define KEY_ESCAPE 27
#define KEY_RUBOUT 127
#define CONTROL(letter) ((letter)&0x1f)
#define FAR (INT_MAX / 2)

static void open_prompt(struct view *view, enum prompt prompt) {
    time_t now = time(NULL);
    struct tm local;
    view->prompt = prompt;
    view->input[0] = view->suggestion[0] = '\0';
    if (prompt == PROMPT_FILTER)
        memcpy(view->input, view->filter, sizeof(view->input));
    else if (prompt == PROMPT_MARK)
        snprintf(view->suggestion, sizeof(view->suggestion), "mark %u", view->marks + 1);
    else if (prompt == PROMPT_SAVE && localtime_r(&now, &local))
        strftime(view->suggestion, sizeof(view->suggestion), "ebprof-%Y%m%d-%H%M%S.html", &local);
}

// Input arrives as bytes, so that it works the same in every locale.
static void edit(char *text, int key) {
    size_t length = strlen(text);
    if (key == KEY_BACKSPACE || key == KEY_RUBOUT || key == CONTROL('h')) {
        while (length > 0 && (text[--length] & 0xc0) == 0x80)
            ;
    } else if (key == CONTROL('u') || key == KEY_ESCAPE) {
        length = 0;
    } else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < INPUT_SIZE) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
}

static bool is_enter(int key) {
    return key == '\r' || key == '\n' || key == KEY_ENTER;
}

static enum tui_request press_in_prompt(struct view *view, int key, const char **argument) {
    enum prompt prompt = view->prompt;
    edit(view->input, key);
    if (key == KEY_ESCAPE || is_enter(key))
        view->prompt = PROMPT_NONE;
    if (prompt == PROMPT_FILTER) {
        memcpy(view->filter, view->input, sizeof(view->filter));
        view_arrange(view);
    }
    if (prompt == PROMPT_FILTER || !is_enter(key))
        return TUI_NONE;
    *argument = view->input[0] ? view->input : view->suggestion;
    if (prompt == PROMPT_ADD)
        return view->input[0] ? TUI_ADD : TUI_NONE;
    view->marks += prompt == PROMPT_MARK;
    return prompt == PROMPT_MARK ? TUI_MARK : TUI_SAVE;
}

static int distance_of(int key, int page) {
    const struct {
        int key, other_key, distance;
    } moves[] = {
        {KEY_UP, 'k', -1},
        {KEY_DOWN, 'j', 1},
        {KEY_PPAGE, CONTROL('b'), -page},
        {KEY_NPAGE, CONTROL('f'), page},
        {KEY_HOME, 'g', -FAR},
        {KEY_END, 'G', FAR},
    };
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (key == moves[i].key || key == moves[i].other_key)
            return moves[i].distance;
    return 0;
}

// Drawing brings a scroll past the end back, since only it knows the text's length.
static void move_by(struct view *view, int distance) {
    struct table *table = view_table(view);
    if (table && !view->helping && !view->zoomed) {
        table_move(table, distance);
        return;
    }
    int line = view->text_scroll + distance;
    view->text_scroll = line < 0 ? 0 : line > FAR ? FAR : line;
}

static bool move_in_flame(struct view *view, int key) {
    static const struct {
        int key, other_key;
        enum flame_step step;
    } moves[] = {
        {KEY_UP, 'k', FLAME_CALLER},
        {KEY_DOWN, 'j', FLAME_CALLEE},
        {KEY_LEFT, '<', FLAME_LEFT},
        {KEY_RIGHT, '>', FLAME_RIGHT},
        {KEY_END, 'G', FLAME_HEAVIEST_END},
        {KEY_PPAGE, CONTROL('b'), FLAME_CALLER},
        {KEY_NPAGE, CONTROL('f'), FLAME_CALLEE},
    };
    if (view->tab != TAB_SAMPLES || view->helping || view->zoomed)
        return false;
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        if (key == moves[i].key || key == moves[i].other_key) {
            flame_move(view_table(view), moves[i].step);
            return true;
        }
    }
    return false;
}

static void sort_by(struct table *table, int column, bool reversed) {
    table->sort = (column + table->column_count) % table->column_count;
    table->reversed = reversed;
    table->following = false;
}

static void press_in_table(struct view *view, struct table *table, int key) {
    if (is_enter(key) && table_selected(table)) {
        table_move(table, 0);
        view->zoomed = !view->zoomed;
        view->text_scroll = 0;
    } else if (view_pane(view->tab)->is_flame) {
        return;
    } else if (key == KEY_LEFT || key == '<' || key == ',') {
        sort_by(table, table->sort - 1, false);
    } else if (key == KEY_RIGHT || key == '>' || key == '.' || key == KEY_F(6)) {
        sort_by(table, table->sort + 1, false);
    } else if (key == 'I') {
        sort_by(table, table->sort, !table->reversed);
    } else if (key == '-' || key == '+' || key == '=') {
        table_fold(table, key == '-');
    }
}

static void go_back(struct view *view) {
    if (view->helping)
        view->helping = false;
    else if (view->zoomed)
        view->zoomed = false;
    else
        view->filter[0] = '\0';
    view->text_scroll = 0;
}

static void change_view(struct view *view, int key) {
    if (key >= '1' && key < '1' + TAB_COUNT) {
        view_show_tab(view, (enum tab)(key - '1'));
    } else if (key == '\t' || key == KEY_BTAB) {
        view_show_tab(view, (view->tab + (key == '\t' ? 1 : TAB_COUNT - 1)) % TAB_COUNT);
    } else if (key == '?' || key == 'h' || key == KEY_F(1)) {
        view->helping = !view->helping;
        view->text_scroll = 0;
    } else if (key == KEY_ESCAPE || (view->helping && is_enter(key))) {
        go_back(view);
    } else if (key == '/' || key == KEY_F(3) || key == KEY_F(4)) {
        view->helping = view->zoomed = false;
        open_prompt(view, PROMPT_FILTER);
    } else if (key == 'm' || key == 's') {
        open_prompt(view, key == 'm' ? PROMPT_MARK : PROMPT_SAVE);
    } else if (key == 'a') {
        open_prompt(view, PROMPT_ADD);
    } else if (key == 'i' || key == 'w') {
        view->whole_run = !view->whole_run;
    } else if (key == 't') {
        view->trend = (view->trend + 1) % TREND_MEASURES;
    } else if (key == 'd') {
        view->hides_details = !view->hides_details;
    } else if (key == CONTROL('l')) {
        clearok(curscr, true);
    } else if (view_table(view) && !view->helping) {
        press_in_table(view, view_table(view), key);
    }
    view_arrange(view);
}

enum tui_request view_press(struct view *view, int key, const char **argument) {
    if (view->prompt != PROMPT_NONE)
        return press_in_prompt(view, key, argument);
    view->message_until = 0;
    if (key == 'q' || key == 'Q' || key == KEY_F(10))
        return TUI_QUIT;
    if (key == 'p' || key == ' ')
        return TUI_PAUSE;
    if (key == 'r')
        return TUI_RESET;
    if (key == 'c')
        return view_go_down(view, argument);
    if (key == 'b' || key == KEY_BACKSPACE || key == KEY_RUBOUT)
        return view_go_back(view, argument);
    if (key == 'o' && view_pane(view->tab))
        return TUI_SWITCH_ON;
    if (move_in_flame(view, key))
        return TUI_NONE;
    int distance = distance_of(key, view->page);
    if (distance)
        move_by(view, distance);
    else
        change_view(view, key);
    return TUI_NONE;
}
