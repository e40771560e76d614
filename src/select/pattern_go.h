// Other spellings of a Go name. Each is no longer than the name, and false where there is none.
#ifndef EBPROF_SELECT_PATTERN_GO_H
#define EBPROF_SELECT_PATTERN_GO_H

#include "select/pattern_spelling.h"

// "/pgx.Connect" for "github.com/jackc/pgx/v5.Connect". The slash stands for the path, so that the
// package's name fits no better than that of any other package.
bool spell_go_package(const char *name, struct spelling *spelt);

// "gopkg.in/yaml.v3.Marshal" for "gopkg.in/yaml%2ev3.Marshal".
bool spell_go_import_path(const char *name, struct spelling *spelt);

// "main.(*List).Push" for "main.(*List[go.shape.int]).Push".
bool spell_go_receiver(const char *name, struct spelling *spelt);

// "main.Map[int]" for "main.Map[go.shape.int]", and for the "go.shape.int_0" of older compilers.
bool spell_go_shapes(const char *name, struct spelling *spelt);

#endif
