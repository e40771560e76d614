// Taking over the terminal, and giving it back however the program ends.
#ifndef EBPROF_CLI_TUI_TERMINAL_H
#define EBPROF_CLI_TUI_TERMINAL_H

#include <stdbool.h>

// False, with nothing changed, when the terminal cannot show a full-screen view.
bool terminal_open(void);
void terminal_close(void);

// Gives the terminal back for a while. Entering fails in a background job.
void terminal_leave(void);
bool terminal_enter(void);

// Takes on the terminal's present size, and makes the next refresh paint everything.
void terminal_fit(void);

// Sends what has been drawn, unless the terminal is far behind. It never waits.
void terminal_show(void);

// As getch(), but a key that the terminal's description lacks is dropped whole.
int terminal_read_key(void);

bool terminal_has_gone(void);

#endif
