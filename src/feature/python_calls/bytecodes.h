// The opcodes by which each version of CPython enters and leaves a frame.
#ifndef EBPROF_FEATURE_PYTHON_CALLS_BYTECODES_H
#define EBPROF_FEATURE_PYTHON_CALLS_BYTECODES_H

#include "analysis/handlers.h"

// NULL for a minor version that is not known.
const struct bytecode *python_bytecode(unsigned minor);

#endif
