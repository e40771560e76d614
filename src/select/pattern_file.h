// Reading a list of names as any editor may have saved it.
#ifndef EBPROF_SELECT_PATTERN_FILE_H
#define EBPROF_SELECT_PATTERN_FILE_H

#include "ebprof/common.h"

// The file as UTF-8, for the caller to free.
int pattern_file_read(const char *path, char **text, struct ebprof_error *error);

// The next line that says something, without comment or padding; NULL at the end.
char *pattern_file_next_line(char **cursor);

#endif
