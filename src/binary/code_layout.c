#include "binary/code_layout.h"

#include "base/list.h"

struct code_layout lay_out_code(struct object *object) {
    struct code_layout layout = {0};
    struct extents code = object_code(object);
    list_each (extent, &code) {
        struct file_offset offset;
        if (!object_offset_of(object, extent->start, &offset))
            continue;
        uint64_t shift = extent->start - offset.value;
        if (layout.count > 0 && layout.runs[layout.count - 1].shift == shift)
            layout.runs[layout.count - 1].end = extent->end;
        else if (layout.count < MAX_CODE_RUNS)
            layout.runs[layout.count++] = (struct code_run){extent->start, extent->end, shift};
    }
    for (size_t i = 0; i < layout.count; i++)
        layout.bytes += layout.runs[i].end - layout.runs[i].start;
    return layout;
}
